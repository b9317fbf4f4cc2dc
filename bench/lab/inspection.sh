# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Under --icount: dom0's time beside a steady program, with and without inspection.

measure() {
	run=$1
	shift
	xenoprof start --session-dir . --session "$run" --source counters -e cycles:2000000 "$@"
	xenoprof dump

	# Its first second has its tables read.
	guest-run web '(sleep 2; timeout 5 /in/seventy) &'
	sleep 3
	before=$(/in/host_probe cpu-time 0)
	sleep 3
	echo $(($(/in/host_probe cpu-time 0) - before)) >"$run.dom0"
	sleep 1
	xenoprof stop
}

guest-start web pv 6.1 bare
measure passive
measure inspected --inspect web
