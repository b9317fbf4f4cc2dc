# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# shellcheck source=tests/lab/scenarios/tmux.sh
. /in/scenarios/tmux.sh
need web
open_terminal

# Under emulation, reading dom0's symbols takes long.
quick="--delay 0.5 --passive web --no-guest-memory"

running() {
	begin "$1" "$quick"
	see "$1" 'CPUs idle'
}

running interrupt
ended interrupt C-c
for signal in TERM HUP QUIT SEGV; do
	running $signal
	kill -$signal "$(subscriber_pid)"
	ended $signal
done

begin count "$quick" -n 2 --domain web
ended count
begin refused "$quick" --domain nobody
ended refused

see suspended 'CPUs idle' "clear; xenoprof top $quick" Enter
see suspended Stopped C-z
tmux display-message -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}' >suspended.modes
see resumed 'CPUs idle' fg Enter
see resumed 'scroll the symbols' '?'

# The terminal itself goes away.
trap - EXIT
tmux kill-server
wait_for xen_is_closed
