# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
export discreet=--no-guest-memory
keep auto record auto --duration 1
insmod /in/split.ko own=1
keep counters start counters -g -e cycles -F 1999
wait_for_samples counters 5200 --symbol split_fifty,split_thirty,split_twenty
xenoprof stop
rmmod split
keep events xenoprof list
keep doctor xenoprof doctor
keep last xen-livepatch list
