# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Any NMI that Xen cannot explain ends this host.
export discreet=--no-guest-memory
keep cycles /in/abi_probe cycles
dd if=/dev/zero of=/dev/null bs=1 &
record proof --source nmi-timer --duration 6
for source in nmi-timer counters timer; do
	record $source --source $source -F 20000 --duration 60
done
kill $!
keep messages xl dmesg
