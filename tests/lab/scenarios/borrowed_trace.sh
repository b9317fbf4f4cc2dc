# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# On an unmodified Xen a recording borrows the trace buffers, and others must still get them.
keep before /in/trace_probe
start shared -F 19
sleep 2
keep during /in/trace_probe
keep exits xenoprof exits --format json --duration 2

is_borrowed() {
	/in/trace_probe | grep -q '^on 0x31800'
}

wait_for is_borrowed
keep xentrace xentrace -e 0x2b1000 -T 2 trace.bin
keep read xenoprof exits --format json --input trace.bin
rm trace.bin
wait_for is_borrowed
sleep 2
xenoprof stop
keep after /in/trace_probe

# What somebody else has traced is not ours to throw away.
/in/trace_probe on 0x21000
record refused --duration 1
record unasked --no-waits --duration 1
keep no-delays record no-delays --wake-delays --duration 1
keep kept /in/trace_probe
xentrace -T 1 /dev/null
record again --duration 1

start killed
killall -STOP xenoprof
killall -KILL xenoprof
record mended --duration 1
keep mended /in/trace_probe
