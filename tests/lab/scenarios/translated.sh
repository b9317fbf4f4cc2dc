# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# A guest that has page tables of its own, on whatever kind of host this is.
type=pvh
[ ! -d /hvm ] || type=hvm
guest-start own $type 6.12

# Under Bochs no ring may get half full.
start modes --active own --buffer-size 4096
xenoprof dump
guest-run own 'insmod /in/6.12/split.ko own=1'
wait_for_samples modes 5500 --mode kernel --domain own
guest-run own 'rmmod split; /in/bin/twin_a 1500'
/in/bin/twin_b 1500
xenoprof stop

start stacks -g -F 199 --active own --passive own --buffer-size 4096
xenoprof dump
guest-run own '/in/bin/chain &'
wait_for_samples stacks 300 --mode user --domain own
xenoprof stop
guest-run own 'killall chain'

keep idle xenoprof exits --format json -- guest-run own '/in/bin/cpuid 0'
keep cpuid xenoprof exits --format json -- guest-run own '/in/bin/cpuid 10000'
keep guest-type guest-run own 'cat /sys/hypervisor/guest_type'
