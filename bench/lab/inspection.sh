# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Under --icount: dom0's time beside a steady program, with and without inspection.

measure() {
	run=$1
	shift
	xenoprof start --session-dir . --session "$run" --source counters -e cycles:2000000 "$@"
	xenoprof dump

	# The program's tables are read and stored once, in its first seconds.
	guest-run web 'timeout 19 /in/seventy &'
	sleep 6
	before=$(/in/host_probe cpu-time 0)
	sleep 12
	echo $(($(/in/host_probe cpu-time 0) - before)) >"$run.dom0"
	sleep 2
	xenoprof stop
}

guest-start web pv 6.1 bare
measure passive
measure inspected --inspect web
