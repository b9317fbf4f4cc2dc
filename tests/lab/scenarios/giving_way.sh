# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
export discreet=--no-guest-memory
samples_from() {
	xenoprof status --format json | grep -q "\"source\": \"$1\""
}

# Until the NMI timer has given way.
without_cpu_1() {
	wait_for samples_from nmi-timer
	xen-hptool cpu-offline 1
	wait_for samples_from timer
	xen-hptool cpu-online 1
}

# One CPU's counters fall silent, and then that CPU goes.
yes >/dev/null &
first=$!
yes >/dev/null &
record seldom -e cycles:3000000000 --duration 4
mkdir started
(cd started && start current)
samples_from counters
sleep 1
/in/bin/backdoor mute 1
wait_for samples_from nmi-timer
kill $first $!
without_cpu_1
sleep 1
xenoprof stop

keep record record timed -e cpu-clock --duration 12 &
without_cpu_1
wait $!

keep rotate xenoprof rotate "$discreet" -e cpu-clock --session-dir rotation &
without_cpu_1
kill "$(subscriber_pid)"
wait $!

keep top xenoprof top "$discreet" -e cpu-clock --format json --delay 1 --iterations 12 &
without_cpu_1
wait $!

# A source that was asked for stays.
start named --source nmi-timer
xen-hptool cpu-offline 1
sleep 3
xen-hptool cpu-online 1
xenoprof stop
