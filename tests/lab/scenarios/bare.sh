# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
need web db cache
guest-run web 'insmod /in/6.1/split.ko own=1'
guest-run db 'dd if=/dev/urandom of=/dev/null bs=64k &'
guest-run cache 'insmod /in/6.12/split.ko own=1; dd if=/dev/zero of=/dev/null bs=1M &'
keep stext guest-run cache 'grep -m 1 " _stext" /proc/kallsyms'

settle 'web db cache' bare
wait_for_samples bare 600 --mode kernel --domain web,db,cache
xenoprof stop
keep report xenoprof report --session-dir . --session bare --format json --mode xen,kernel

guest-run web 'rmmod split'
guest-run db 'killall dd'
guest-run cache 'rmmod split; killall dd'
