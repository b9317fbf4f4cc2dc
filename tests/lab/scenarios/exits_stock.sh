# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
keep before /in/trace_probe
keep text xenoprof exits --duration 1
keep after /in/trace_probe
keep unknown xenoprof exits --domain nobody --duration 1

/in/trace_probe on 0x21000
keep borrowed xenoprof exits --duration 0.2 --buffer-size 64
keep still-on /in/trace_probe
/in/trace_probe off 0x2f000

is_tracing() {
	/in/trace_probe | grep -q '^on 0x2b1'
}

for signal in TERM KILL; do
	xenoprof exits --format json >"$signal.out" &
	tracer=$!
	wait_for is_tracing
	keep second xenoprof exits --duration 0.1
	kill -"$signal" $tracer
	wait $tracer || true
	wait_for sh -c '! pidof xenoprof'
	keep "after-$signal" /in/trace_probe
done

xenoprof exits >/dev/null &
wait_for is_tracing
killall -STOP xenoprof
killall -KILL xenoprof
wait $! || true
keep after-all /in/trace_probe
xenoprof record --no-guest-memory --session-dir . --duration 0.1
keep mended /in/trace_probe

# dom0's own hypercalls fill the buffers while nobody reads them.
keep lost xenoprof exits --format json -- \
	sh -c "kill -STOP \$PPID; for _ in \$(seq 150); do /bin/true; done; kill -CONT \$PPID"
