# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
export discreet=--no-guest-memory
keep denied /in/bin/without_perf xenoprof start $discreet --session-dir . --session denied --passive 0
/in/bin/twin_a 500
xenoprof stop

# The agent is held, so that it finds as many vCPUs online as it did last time.
online=/sys/devices/system/cpu/cpu1/online
for guest in pv=6.1 pvh=6.12; do
	type=${guest%=*}
	GUEST_VCPUS=2 guest-start "$type" "$type" "${guest#*=}"
	start "$type" --active "$type" --passive "$type"
	guest-run "$type" "taskset 1 /in/bin/twin_b 500"
	xenoprof dump
	guest-run "$type" "killall -STOP xenoprof && echo 0 >$online && echo 1 >$online && killall -CONT xenoprof"
	xenoprof dump
	keep "$type" guest-run "$type" 'taskset 2 /in/bin/twin_a 2000'
	xenoprof stop
	xl destroy "$type"
done
