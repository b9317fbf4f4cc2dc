# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
MONTH=2592000

has_sessions() {
	[ "$(find steps -name 'auto-*' | wc -l)" -ge "$1" ]
}

step() {
	date -s "@$(($(date +%s) + $1))"
}

# The sessions are an hour long, so only a step begins another.
xenoprof rotate --session-dir steps --every 1h --max-age 1d --no-guest-memory -F 99 2>rotate.err &
for seconds in $MONTH $((-2 * MONTH)); do
	sessions=$((${sessions:-0} + 1))
	wait_for has_sessions $sessions
	xenoprof dump
	step "$seconds"
done
wait_for has_sessions 3
xenoprof dump
kill $!
wait $!

keep recent xenoprof report --session-dir steps --format json --since "1h ago" --until now
keep plain xenoprof report --session-dir steps --format json
step $MONTH
