# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
need web db cache
keep before /in/trace_probe
keep idle xenoprof exits --format json -- guest-run cache '/in/bin/cpuid 0'
keep cpuid xenoprof exits --format json -- guest-run cache '/in/bin/cpuid 10000'
keep calls xenoprof exits --format json --per-vcpu -- \
	guest-run db 'taskset 2 insmod /in/6.12/caller.ko calls=10000 && rmmod caller'
keep after /in/trace_probe
