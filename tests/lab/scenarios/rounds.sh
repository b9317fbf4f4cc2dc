# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Each round loads the live patch, records, and ends in one of five ways.  Guests come and go meanwhile.
export discreet=--no-guest-memory

churn() {
	until [ -e /run/enough ]; do
		for type in pv pvh; do
			guest-start $type $type 6.12
			guest-run $type 'timeout 3 /in/bin/chain calls; true'
			xl destroy $type
			echo $type >>guests
		done
	done
}

one_round() {
	source=nmi-timer
	[ $(($1 % 3)) != 0 ] || source=counters
	start round -g --source $source --active web 2>>said
	xen-livepatch list | grep -c APPLIED >>loaded
	sleep 0.5
	case $(($1 % 10)) in
	1) kill -9 "$(subscriber_pid)" ;;
	3) kill -9 "$(recorder_pid)" ;;
	5) killall -9 xenoprof ;;
	7) xen-hptool cpu-offline 2 && xen-hptool cpu-online 2 && stop_and_report "$1" ;;
	*) stop_and_report "$1" ;;
	esac
	wait_for has_no_payload
	rm -f ./*.xenoprof
}

stop_and_report() {
	xenoprof stop 2>>said
	has_no_payload
	xenoprof report --session-dir . --session round --by domain --format json >"report-$1.json" 2>>said
}

# rounds FIRST LAST
rounds() {
	rm -f /run/enough
	churn &
	churning=$!
	for round in $(seq "$@"); do
		one_round "$round"
	done
	touch /run/enough
	wait $churning
}

free_kib() {
	# As in the soak: a CPU's small objects are allocated anew, close together.
	xen-hptool cpu-offline 2 >&2 && xen-hptool cpu-online 2 >&2
	sleep 5
	xl debug-keys m
	xl dmesg | sed -n 's/.*heap: \([0-9]*\)kB free.*/\1/p' | tail -n 1
}

need web

# Xen never frees the page tables and pools that it has once needed, so those grow first.
rounds 101 110
keep before free_kib
rm guests loaded report-*.json
rounds 1 100
keep after free_kib
keep list xl list
keep payloads xen-livepatch list
keep messages xl dmesg
