# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# The other two pairs of kernel and type, and the oldest and the newest kernel.
# shellcheck source=tests/lab/scenarios/inspected.sh
. /in/scenarios/inspected.sh
ln -s /in/kernel-5.10 /kernels/5.10
ln -s /in/kernel-7 /kernels/7
for guest in pv-6.12 pvh-6.1 pvh-5.10 pvh-7; do
	guest-start $guest "${guest%-*}" "${guest#*-}" bare
	seventy $guest
	xl destroy $guest
done
