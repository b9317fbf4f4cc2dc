# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Under --icount: fixed work under each run that is named.

measure() {
	run=$1
	shift
	if [ "$run" = service ]; then
		xenoprof rotate --session-dir rotation &
		sleep 3
		xenoprof dump
	elif [ $# -gt 0 ]; then
		xenoprof start --session-dir . --session "$run" "$@"
		xenoprof dump
	fi

	# The work waits until the symbols of these commands have been stored, and dom0 does nothing of
	# its own meanwhile.  Idle time passes at no cost.
	guest-run web '(sleep 9; /in/fixed_work >/run/elapsed) &'
	before=$(/in/host_probe cpu-time "$domid")
	sleep 15
	echo $(($(/in/host_probe cpu-time "$domid") - before)) >"$run.cpu"
	[ $# = 0 ] || xenoprof stop
	[ "$run" != service ] || { kill $! && wait $!; }
	guest-run web 'cat /run/elapsed && rm /run/elapsed' >"$run.elapsed"
}

guest-start web pv 6.1 bare
domid=$(xl domid web)
for run; do
	case $run in
	none | again | service) measure "$run" ;;
	counters | classic) measure "$run" --source "$run" -e cycles:2000000 ;;
	no-waits)
		echo 0 >/sys/module/xenoprof/parameters/follow_backends
		measure "$run" --source counters -e cycles:2000000 --no-waits
		echo 1 >/sys/module/xenoprof/parameters/follow_backends
		;;
	poll) measure "$run" --source poll -F 997 ;;
	nmi-timer) measure "$run" --source nmi-timer -F 997 ;;
	stacks) measure "$run" --source counters -e cycles:2000000 -g ;;
	esac
done
