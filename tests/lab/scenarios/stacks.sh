# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
need web db cache
mixed='while :; do dd if=/dev/urandom of=/tmp/f bs=4k count=200; cat /tmp/f /proc/stat; ls -lR /sys/kernel; done >/dev/null 2>&1'
guest-run cache 'insmod /in/6.12/split.ko own=1'
settle cache stacks -g -F 499 --active web
keep ready xenoprof status --format json
guest-run cache 'sleep 0.5; rmmod split'

guest-run web 'timeout 6 /in/bin/chain calls; true' &
guest-run cache 'timeout 5 /in/bin/chain_fp; true'
wait
guest-run web '/in/bin/chain &'
wait_for_samples stacks 3600 --mode user --domain web
guest-run web 'killall chain'

guest-run db "timeout 6 sh -c '$mixed'; true" &
guest-run cache "timeout 6 sh -c '$mixed'; true"
wait
xenoprof stop
