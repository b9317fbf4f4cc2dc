# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
export discreet=--no-guest-memory
start killed
sleep 1
xenoprof dump
keep before xenoprof status --format json
sleep 2
kill -9 "$(subscriber_pid)"
keep at-once start next
kill -9 "$(subscriber_pid)" "$(recorder_pid)"

# With no recorder to tell it, Xen stops and frees all by itself.
wait_for xen_is_closed
keep state /in/abi_probe state
keep status xenoprof status
keep stop xenoprof stop
keep forgotten xenoprof status
keep later record later --duration 0.5
