# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
need web db cache
guest-run db 'dd if=/dev/urandom of=/dev/null bs=64k &'
guest-run web 'insmod /in/6.1/split.ko own=1; insmod /in/6.1/vandal.ko'
end=$(guest-run cache 'grep -m 1 " __start_BTF" /proc/kallsyms | cut -d " " -f 1')
guest-run cache "insmod /in/6.12/vandal.ko rodata_end=0x$end; dd if=/dev/zero of=/dev/null bs=1M &"

forget_kernels
start vandals --passive web,db,cache
xenoprof dump
xenoprof dump
keep memory grep VmHWM "/proc/$(recorder_pid)/status"
xenoprof stop

guest-run db 'killall dd'
guest-run web 'rmmod vandal; rmmod split'
guest-run cache 'rmmod vandal; killall dd'
