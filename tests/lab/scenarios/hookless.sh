# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Of all extras, this Xen has only the idle loop's.
export discreet=--no-guest-memory
reload() {
	xl debug-keys X
	xl dmesg | sed -n 's/.*Reloading the profiler: //p' | tail -n 1
}

is_reloaded() {
	[ "$(reload)" = 0 ]
}

wait_for is_reloaded
keep auto start auto --buffer-size 8
keep busy reload
guest-start late pv 6.1 bare
guest-run late 'timeout 3 dd if=/dev/urandom of=/dev/null bs=64k' || true
xl destroy late
keep gone wait_for is_gone 1
xenoprof stop

keep counters record counters -e cycles --duration 1
keep timer record timer --source timer --duration 1
keep stat xenoprof stat --duration 1
wait_for is_reloaded
record again --duration 1
