# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Linux patches its scheduler on one CPU while the other runs it, which hangs an unpatched QEMU.
mount -t tracefs tracefs /sys/kernel/tracing
yes | cat >/dev/null &
for _ in $(seq 200); do
	for state in 1 0; do
		echo $state >/sys/kernel/tracing/events/sched/sched_switch/enable
		cat /sys/kernel/tracing/events/sched/sched_switch/enable >>states
	done
done
kill $!
