# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
need web
ip link set lo up
guest-run web 'dd if=/dev/urandom of=/dev/null bs=64k &'
url=http://127.0.0.1:6060

has_subscribers() {
	[ "$(xenoprof status | grep -c 'as process')" = "$1" ]
}

xenoprof rotate -F 19 --every 4s --session-dir rotation 2>rotate.err &
rotate=$!
xenoprof serve -F 199 2>serve.err &
serve=$!
wait_for grep -q sampling rotate.err
wait_for grep -q serving serve.err

keep top xenoprof top -F 499 --format json --delay 1 -n 8 --passive web &
jobs=$!
keep record record stacks -g -F 997 --duration 10 &
jobs="$jobs $!"
keep stat xenoprof stat --format json --duration 10 &
jobs="$jobs $!"
wget -qO scraped "$url/debug/pprof/profile?seconds=10" &
jobs="$jobs $!"
wait_for has_subscribers 5
keep status xenoprof status --format json
keep stop xenoprof stop
for job in $jobs; do
	wait "$job"
done

# Each of the others is killed, and one only stops reading.
start witness -F 499
xenoprof top --delay 1 >/dev/null &
victims=$!
xenoprof record --session-dir . --session victim -g -F 997 &
victims="$victims $!"
xenoprof stat &
victims="$victims $!"
wget -qO /dev/null "$url/debug/pprof/profile?seconds=60" &
xenoprof record --session-dir . --session stopped -F 499 &
stopped=$!
wait_for has_subscribers 7
kill -STOP $stopped
for victim in $victims $serve; do
	kill -KILL "$victim"
	sleep 0.5
done
kill -CONT $stopped
kill $stopped
wait $stopped
keep survivors xenoprof status --format json
xenoprof stop
kill $rotate
wait $rotate

# Now the recorder.
xenoprof rotate --session-dir revived 2>revived.err &
rotate=$!
keep orphan-record record orphan &
jobs=$!
keep orphan-stat xenoprof stat &
jobs="$jobs $!"
keep orphan-top xenoprof top --format json --delay 1 -n 8 --passive web &
jobs="$jobs $!"
wait_for has_subscribers 4
sleep 3
kill -KILL "$(recorder_pid)"
for job in $jobs; do
	wait "$job"
done
kill $rotate
wait $rotate
keep state /in/abi_probe state
wait_for sh -c '! pidof xenoprof'
guest-run web 'killall dd'
