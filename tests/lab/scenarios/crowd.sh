# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
for wave in 0 1 2 3; do
	for n in 0 1 2 3; do
		kernel=6.1
		[ $((n % 2)) = 0 ] || kernel=6.12
		guest-start guest$((4 * wave + n)) pv $kernel bare &
	done
	wait
done

start crowd -F 199
xenoprof dump
for n in $(seq 0 15); do
	guest-run "guest$n" 'dd if=/dev/urandom of=/dev/null bs=64k count=600' &
done
wait
xenoprof stop
