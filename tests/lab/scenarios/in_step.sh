# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
need web
guest-run web 'insmod /in/6.1/split.ko in_step=1'

# Both give the workload's period.
pace='-F 997'
! xenoprof list | grep -q '^Counters: intel' || pace='-e cycles:2006018'
# shellcheck disable=SC2086
start in-step $pace --passive web
wait_for_samples in-step 6000 --mode kernel
xenoprof stop
guest-run web 'rmmod split'
