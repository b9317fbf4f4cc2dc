# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Record three busy guests, and trace whether Xen pauses any while the profiler starts.
RUNSTATE_CHANGES=0x21000

trace() {
	/in/xentrace -D -S 256 -e $RUNSTATE_CHANGES "$1" &
	sleep 1
}

end_trace() {
	kill -INT $!
	wait $!
}

seconds() {
	cut -d ' ' -f 1 /proc/uptime
}

guest-start web pv 6.1 bare &
GUEST_VCPUS=2 guest-start db pv 6.12 bare &
GUEST_KASLR=1 guest-start cache pvh 6.12 bare
wait
guest-run web 'while :; do ls -lR /proc/sys /sys/kernel | sort | gzip | wc -c; ps; done >/dev/null 2>&1 &'
guest-run db 'while :; do dd if=/dev/urandom of=/tmp/a bs=4k count=300; cp /tmp/a /tmp/b
	tar -c /tmp /in | md5sum; rm /tmp/?; done >/dev/null 2>&1 &'
guest-run cache 'ip link set lo up; httpd -h /in; while :; do wget -qO- 127.0.0.1/fixed_work | cksum
	cat /proc/meminfo /proc/self/smaps; done >/dev/null 2>&1 &'

trace start.trace
seconds >called
xenoprof start --session-dir . --session flat
seconds >started
xenoprof dump
seconds >named
end_trace
sleep 30
xenoprof stop
xenoprof record --session-dir . --session stacks -g --duration 40

# To show that the trace would have told.
trace paused.trace
for _ in 1 2 3; do
	xl pause web
	xl unpause web
done
end_trace
