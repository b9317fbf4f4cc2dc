# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Trace whether Xen pauses any of three guests while the profiler starts.  Then record them at work.
RUNSTATE_CHANGES=0x21000

trace() {
	xentrace -D -S 256 -e $RUNSTATE_CHANGES "$1" &
	sleep 1
}

end_trace() {
	kill -INT $!
	wait $!
}

seconds() {
	cut -d ' ' -f 1 /proc/uptime
}

each_guest() {
	for guest in web db cache; do
		xl "$1" $guest
	done
}

# work GUEST COMMANDS: again and again, once it is unpaused.
work() {
	guest-run "$1" ": >/run/enough; (sleep 2; while :; do $2; done) >/dev/null 2>&1 &"
	xl pause "$1"
}

# Under emulation the symbols would take minutes beside busy guests.
record() {
	xenoprof start --session-dir . --passive web,db,cache --session "$@"
	xenoprof dump
	each_guest unpause
	sleep 30
	each_guest pause
	xenoprof stop
}

xl sched-credit2 -d 0 -w 2048
guest-start web pv 6.1 bare &
GUEST_VCPUS=2 guest-start db pv 6.12 bare &
GUEST_KASLR=1 guest-start cache pvh 6.12 bare
wait

# Only a vCPU that has work shows that it is being paused.
for guest in web db cache; do
	guest-run $guest 'until [ -e /run/enough ]; do :; done &'
done
trace start.trace
seconds >called
xenoprof start --session-dir . --session start
seconds >started
xenoprof dump
seconds >named
end_trace
xenoprof stop

# To show that the trace would have told.
trace paused.trace
for _ in 1 2 3; do
	xl pause web
	xl unpause web
done
end_trace

work web 'ls -lR /proc/sys /sys/kernel | sort | gzip | wc -c; ps'
work db 'dd if=/dev/urandom of=/tmp/a bs=4k count=300; cp /tmp/a /tmp/b; tar -c /tmp /in | md5sum; rm /tmp/?'
guest-run cache 'ip link set lo up; httpd -h /in'
work cache 'wget -qO- 127.0.0.1/fixed_work | cksum; cat /proc/meminfo /proc/self/smaps'
record flat
record stacks -g --buffer-size 4096
