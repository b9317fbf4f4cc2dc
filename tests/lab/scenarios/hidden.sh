# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
export discreet=--no-guest-memory
forget_kernels
echo 2 >/proc/sys/kernel/kptr_restrict
keep alone record alone --passive 0 -- dd if=/dev/urandom of=/dev/null bs=64k count=300
keep helped record helped --passive 0 --symbol-path /kernels/dom0 -- \
	dd if=/dev/urandom of=/dev/null bs=64k count=300
echo 0 >/proc/sys/kernel/kptr_restrict
