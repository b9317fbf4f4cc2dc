# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
need web db cache
guest-run web '/in/bin/shares &'
record mine --duration 0.2 --no-guest-memory
md5sum ./*.xenoprof >sessions.before
keep json xenoprof top --session-dir . --session mine --format json --limit 0 -n 5 -F 1999 --active web
keep text xenoprof top -n 2 --delay 0.5 --domain web --no-guest-memory
keep head sh -c 'set -o pipefail; xenoprof top --delay 0.5 --no-guest-memory | head -n 1'
md5sum ./*.xenoprof >sessions.after
start other --no-guest-memory
keep refused xenoprof top -n 1
xenoprof stop

# Processes come and go, as fast as they can, for as long as memory is watched.
guest-run web 'killall shares; while [ ! -e /tmp/enough ]; do /in/bin/twin_a 1 >/dev/null; done &'
xenoprof top --delay 0.5 --active web -F 4999 --format json >long.out &
has_intervals() {
	[ "$(wc -l <long.out)" -ge "$1" ]
}
for count in 30 60 90 120; do
	wait_for has_intervals $count
	awk '/^RssAnon/ { print $2 }' "/proc/$(collector_pid)/status" >>memory
done
xenoprof stop
wait
guest-run web 'touch /tmp/enough'
