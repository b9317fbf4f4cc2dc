# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# What the scenarios of waiting share.  Their guests have CPU 1, in a pool of its own.
guests="shop batch mail"

open_pool() {
	scheduler=$1
	guest-start shop pv 6.1 bare &
	guest-start batch pvh 6.12 bare &
	guest-start mail pv 6.1 bare
	wait
	echo 0 >/sys/devices/system/cpu/cpu1/online
	xl cpupool-cpu-remove Pool-0 1
	xl cpupool-create 'name="guests"' "sched=\"$scheduler\"" 'cpus=["1"]'
	for guest in $guests; do
		xl cpupool-migrate "$guest" guests
		xl vcpu-pin "$guest" all 1
	done
}

close_pool() {
	for guest in $guests; do
		xl destroy "$guest"
	done
	wait_for xl cpupool-destroy guests
	xl cpupool-cpu-add Pool-0 1
	echo 1 >/sys/devices/system/cpu/cpu1/online
}

set_cap() {
	xl "sched-$scheduler" -d shop -c "$1"
}

work() {
	guest-run "$1" "killall load; /in/bin/load work $2 &"
}

# measure SESSION OPTION...: beside the session, shop's own steal time from before and after it.
measure() {
	start "$@"
	xenoprof dump
	now >"$1.since"
	guest-run shop 'cat /proc/uptime /proc/stat; sleep 5; cat /proc/uptime /proc/stat' >"$1.stat"
	now >"$1.until"
	xenoprof stop
}

# The four hosts.
contend() {
	work shop 30
	measure content

	work shop 100
	set_cap 25
	measure capped
	set_cap 0

	xl "sched-$scheduler" -d batch -w 512
	work batch 100
	measure neighbour --wake-delays

	xl "sched-$scheduler" -d batch -w 256
	work mail 100
	measure three
}
