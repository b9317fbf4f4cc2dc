# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
need web db cache
xl info cpu_mhz >mhz
keep idle xenoprof exits --format json -- guest-run cache '/in/bin/cpuid 0'
keep text xenoprof exits -- guest-run cache '/in/bin/cpuid 10000'

xentrace -D -e 0x2b1000 trace &
tracer=$!
wait_for test -s trace
keep busy xenoprof exits --duration 1
guest-run cache '/in/bin/cpuid 10000'
kill $tracer
wait $tracer
