# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# What the scenarios share.  Each runs in dom0, in a directory of its own under
# /out, and only leaves evidence there.  The tests on the outside judge it.

# keep NAME COMMAND...: keep its output, its errors and its status.
keep() {
	kept=$1
	shift
	result=0
	(set +x && "$@" >"$kept.out" 2>"$kept.err") || result=$?
	echo $result >"$kept.status"
}

# start|record SESSION OPTION...  Under emulation, reading guests' symbols takes
# seconds, so scenarios that do not need them set this.
discreet=

start() {
	xenoprof start ${discreet:+"$discreet"} --session-dir . --session "$@"
}

record() {
	xenoprof record ${discreet:+"$discreet"} --session-dir . --session "$@"
}

# The first such number in the status.
status_of() {
	xenoprof status --format json | grep -o "\"$1\": [0-9]*" | sed -n '1s/.* //p'
}

subscriber_pid() {
	status_of pid
}

recorder_pid() {
	status_of recorder_pid
}

# In seconds since 1970, to the microsecond.
now() {
	adjtimex | awk '/tv_sec/ { s = $NF } /tv_usec/ { printf "%d.%06d\n", s, $NF }'
}

# Once in some hundred boots, the slide that Linux draws is 0.
start_slid() {
	while GUEST_KASLR=1 guest-start "$1" pvh 6.12 &&
		guest-run "$1" 'grep -m 1 " _stext" /proc/kallsyms' | grep -q ^ffffffff81000000; do
		xl destroy "$1"
	done
	xl domid "$1"
}

# The guests that scenarios share.
need() {
	starting=
	for guest; do
		xl domid "$guest" >/dev/null 2>&1 && continue
		case $guest in
		web) guest-start web pv 6.1 & ;;
		db) GUEST_VCPUS=2 guest-start db pv 6.12 & ;;
		cache) start_slid cache & ;;
		esac
		starting="$starting $!"
	done
	for job in $starting; do
		wait "$job"
	done
}

# wait_for COMMAND...: until it succeeds, for up to two minutes.
wait_for() {
	for _ in $(seq 240); do
		"$@" >/dev/null 2>&1 && return
		sleep 0.5
	done
	echo "gave up waiting for: $*"
	return 1
}

# fewest_samples SESSION FILTER...: of the domains that have any.
fewest_samples() {
	xenoprof report --session-dir . --by domain --format csv --session "$@" 2>/dev/null |
		awk -F, 'NR == 2 || NR > 2 && $3 < fewest { fewest = $3 } END { print fewest + 0 }'
}

# wait_for_samples SESSION COUNT FILTER...: until each domain that has any has that many.
# A report takes CPU time from the workload, so the next is made when it should succeed.
wait_for_samples() {
	session=$1 count=$2 pause=4 began=$(date +%s)
	shift 2
	for _ in $(seq 20); do
		sleep $pause
		waited=$(($(date +%s) - began))
		have=$(fewest_samples "$session" "$@")
		[ "$have" -lt "$count" ] || return 0
		pause=$((waited * (count - have) / (have + 1)))
		pause=$((pause < 1 ? 1 : pause > 12 ? 12 : pause))
	done
	echo "gave up waiting for samples: $*"
	return 1
}

# settle 'GUEST...' SESSION OPTION...: start, and keep them off the CPUs until the symbols are read.
settle() {
	resting=$1
	shift
	for guest in $resting; do
		xl pause "$guest"
	done
	start "$@"
	xenoprof dump
	for guest in $resting; do
		xl unpause "$guest"
	done
}

stop_agent() {
	guest-run "$1" 'killall xenoprof; while grep -qs "(xenoprof) [^Z]" /proc/[0-9]*/stat; do sleep 0.1; done'
}

# So that the next recording reads each kernel anew.
forget_kernels() {
	rm -rf /run/xenoprof/kernels
}

is_gone() {
	! xl list "$1"
}

xen_is_closed() {
	/in/abi_probe state | grep -qx 'state 0'
}

# One that hangs in Xen, half applied, counts too.
has_no_payload() {
	listing=$(xen-livepatch list) && [ "${listing#*xenoprof}" = "$listing" ]
}
