# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Under --icount: what Xen takes for a hypercall, a context switch and a domain.

free_kib() {
	xl debug-keys m
	xl dmesg -c | sed -n 's/.*heap: \([0-9]*\)kB free.*/\1/p' | awk '{ sum += $1 } END { print sum }'
}

/in/host_probe hypercall >hypercall.ticks
/in/host_probe switch >switch.ticks

# The second, since the first also fills Xen's pools.
for name in first second; do
	before=$(free_kib)
	xl create -q -p /dev/null "name='$name'; type='pv'; kernel='/kernels/6.1/boot.elf'; memory=128"
	echo $((before - $(free_kib) - 128 * 1024)) >memory
done
