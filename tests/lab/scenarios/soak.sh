# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Three loops do things at random, and note each in "deeds".  Xen fails some allocations, and
# only a start that meets one of those may fail.

INJECTED=99

goes_on() {
	[ "$(date +%s)" -lt $end ]
}

below() {
	echo $(($(od -An -N2 -tu2 /dev/urandom) % $1))
}

one_of() {
	shift "$(below $#)"
	echo "$1"
}

# deed NAME ARGUMENT...
deed() {
	"$@" && outcome=ok || outcome=$?
	case $outcome in
	ok) ;;
	"$INJECTED") outcome=injected ;;
	*) outcome=failed ;;
	esac
	echo "$1 $outcome" >>deeds
	[ "$outcome" = ok ]
}

boots() {
	grep -c '^@ready' "/var/log/xen/console/guest-$1.log"
}

has_booted_since() {
	[ "$(boots "$1")" -gt "$2" ]
}

set_to_work() {
	timeout 120 guest-run "$1" 'while :; do timeout 1 /in/bin/chain calls; sleep 3; done >/dev/null 2>&1 &'
}

create_guest() {
	GUEST_CONFIG='maxvcpus = 2' guest-start "$1" "$1" 6.12 && set_to_work "$1"
}

pause_guest() {
	xl pause "$1" && sleep 2 && xl unpause "$1"
}

save_and_restore_guest() {
	timeout 300 xl save "$1" "/tmp/$1" && xl restore "/tmp/$1" && rm "/tmp/$1"
}

reboot_guest() {
	before=$(boots "$1")
	xl reboot "$1" && wait_for has_booted_since "$1" "$before" && set_to_work "$1"
}

cycle_vcpu() {
	online=/sys/devices/system/cpu/cpu1/online
	xl vcpu-set "$1" 2 &&
		timeout 120 guest-run "$1" "until [ -e $online ]; do sleep 1; done
			echo 1 >$online && taskset 2 /in/bin/twin_a 500 && echo 0 >$online"
}

destroy_guest() {
	xl destroy "$1"
}

# While its lock is taken, a guest may be missing, or is being invited by its name.
locked() {
	until mkdir "/run/lock-$2" 2>/dev/null; do
		sleep 0.2
	done
	deed "$@" && result=0 || result=1
	[ "$1" = destroy_guest ] || rmdir "/run/lock-$2"
	return "$result"
}

# churn pv|pvh
churn() {
	while goes_on; do
		deed create_guest "$1" && rmdir "/run/lock-$1" || return
		for action in $(printf '%s\n' pause_guest save_and_restore_guest reboot_guest cycle_vcpu | shuf); do
			goes_on || break
			case $action in
			pause_guest | cycle_vcpu) deed "$action" "$1" ;;
			*) locked "$action" "$1" ;;
			esac || break
		done
		locked destroy_guest "$1" || return
	done
}

cycle_cpu() {
	xen-hptool cpu-offline 2 && sleep "$(below 3)" && xen-hptool cpu-online 2
}

# start_or_be_refused OPTION...
start_or_be_refused() {
	injected=$(/in/abi_probe injected)
	start soak "$@" 2>refusal && return
	cat refusal >>refusals
	grep -q 'no memory\|allocate memory' refusal && [ "$(/in/abi_probe injected)" -gt "$injected" ] &&
		return $INJECTED
}

begin() {
	present=
	for guest in pv pvh; do
		! mkdir /run/lock-$guest 2>/dev/null || present="$present $guest"
	done
	# shellcheck disable=SC2046
	start_or_be_refused -g -F 20000 --source "$(one_of nmi-timer timer counters)" \
		$(for guest in $present; do echo --active "$guest"; done) && begun=0 || begun=$?
	for guest in $present; do
		rmdir "/run/lock-$guest"
		[ "$begun" != 0 ] || echo "invite ok" >>deeds
	done
	return "$begun"
}

stop_collector() {
	xenoprof stop 2>>refusals &&
		xenoprof report --session-dir . --session soak --by domain --format json >"report-$1.json"
}

kill_collector() {
	kill -9 "$(subscriber_pid)" "$(one_of "$(subscriber_pid)" "$(recorder_pid)")"
}

profile() {
	while goes_on; do
		round=$((round + 1))
		if deed begin; then
			sleep "$(below 8)"
			[ "$(below 3)" != 0 ] || deed cycle_cpu || true
			deed "$(one_of stop_collector stop_collector kill_collector)" $round || true
		fi
		rm -f ./*.xenoprof
		sleep "$(below 8)"
	done
}

free_kib() {
	wait_for xen_is_closed
	sleep 5
	# A CPU that came online beside guests has a dozen small objects, each of which may pin a
	# page that the guests have left.  Now they are allocated again, close together.
	cycle_cpu >&2 || return
	sleep 5
	# The console shows what dom0 holds, for when the figure is wrong.
	xl debug-keys qgm
	xl dmesg | sed -n 's/.*heap: \([0-9]*\)kB free.*/\1/p' | tail -n 1
}

# soak SECONDS
soak() {
	end=$(($(date +%s) + $1))
	churn pv &
	churn pvh &
	profile
	wait
}

# Xen never frees the page tables and pools that it has once needed, so those grow first.
warm_up() {
	for name in wide wider; do
		xl create -q -p /dev/null "name='$name'; type='pvh'; kernel='/kernels/6.1/boot.elf'; memory=128; vcpus=7"
	done
	for _ in 1 2 3 4 5; do
		! deed start_or_be_refused --no-guest-memory --buffer-size 4096 || xenoprof stop
	done
	xl destroy wide
	xl destroy wider
	soak 60
}

round=0
mkdir /run/lock-pv /run/lock-pvh
keep cold free_kib
warm_up
keep before free_kib
soak "$(cat /in/soak-seconds)"
keep after free_kib
keep list xl list
keep injected /in/abi_probe injected
keep state /in/abi_probe state
