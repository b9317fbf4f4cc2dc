# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# This Xen hands dom0 each NMI that it cannot explain.
export discreet=--no-guest-memory
passed_on() {
	awk '$1 == "NMI:" { print $2 }' /proc/interrupts
}

yes >/dev/null &
first=$!
yes >/dev/null &
for source in counters nmi-timer; do
	keep $source-reads-before /in/bin/backdoor status 0
	record $source --source $source --duration 3
	keep $source-reads-after /in/bin/backdoor status 0

	# Two NMIs that are pending at once are one, which a low rate makes unlikely.
	start slow --source $source -F 19
	sleep 3
	keep $source-nmis-before passed_on
	for _ in 1 2 3; do
		/in/bin/backdoor nmi
		sleep 0.3
	done
	keep $source-nmis-after passed_on

	# An error with no NMI of its own, as when that came with a sample's.
	xl dmesg -c >/dev/null
	/in/bin/backdoor status 0x80
	sleep 2
	/in/bin/backdoor status 0
	keep $source-error xl dmesg
	xenoprof stop
done
kill $first $!
