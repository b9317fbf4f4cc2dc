# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# shellcheck source=tests/lab/scenarios/tmux.sh
. /in/scenarios/tmux.sh
open_terminal

running() {
	begin "$1" --delay 0.5 --no-guest-memory
	see "$1" 'CPUs idle'
}

running interrupt
ended interrupt C-c
running stop
xenoprof stop
ended stop
for signal in TERM HUP QUIT SEGV; do
	running $signal
	kill -$signal "$(collector_pid)"
	ended $signal
done

begin count --delay 0.5 --no-guest-memory -n 2 --domain dom0
ended count
begin refused --domain nobody
ended refused

see suspended 'CPUs idle' 'clear; xenoprof top --no-guest-memory' Enter
see suspended Stopped C-z
tmux display-message -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}' >suspended.modes
see resumed 'CPUs idle' fg Enter
see resumed 'scroll the symbols' '?'

# The terminal itself goes away.
trap - EXIT
tmux kill-server
wait_for xen_is_closed
