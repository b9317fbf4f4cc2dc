# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
export discreet=--no-guest-memory
for kernel in 6.1 6.12; do
	ln -s /in/in-tree-$kernel /kernels/
	guest-start "own$kernel" pv in-tree-$kernel
	keep "modules$kernel" guest-run "own$kernel" 'ls /proc/modules /dev/xen/xenoprof'
	grep -q xenoprof "modules$kernel.out"
	start "own$kernel" --active "own$kernel"
	guest-run "own$kernel" '/in/bin/twin_a &'
	wait_for_samples "own$kernel" 300 --symbol in_twin_a
	xenoprof stop
	xl destroy "own$kernel"
done
