# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# For scenarios that drive a shell in tmux, which is a terminal of its own.
export LOCPATH=/in/tmux TERMINFO=/in/tmux LC_ALL=C.utf8

tmux() {
	/in/tmux/run -S /tmp/tmux "$@"
}

open_terminal() {
	printf '%s\n' 'set -g default-terminal tmux-256color' 'set -g status off' >/tmp/tmux.conf
	tmux -f /tmp/tmux.conf new-session -d -x 100 -y 30 'PS1=prompt: exec sh'
	trap 'tmux kill-server' EXIT
}

shows() {
	tmux capture-pane -p >"$1.screen"
	grep -Eq "$2" "$1.screen"
}

# see NAME PATTERN [KEY...]: press the keys, and keep the screen once it has the pattern.
see() {
	screen=$1 pattern=$2
	shift 2
	[ $# = 0 ] || tmux send-keys "$@"
	wait_for shows "$screen" "$pattern"
}

# begin NAME OPTION...: around top, keep what it must leave as it was.
begin() {
	run=$1
	shift
	printf '%s\n' "stty -g >$run.before" "xenoprof top $*" "echo \$? >$run.status" \
		"stty -g >$run.after" "echo ended $run" >"$run.sh"
	tmux send-keys "sh -c 'trap : INT QUIT; . ./$run.sh'" Enter
}

# ended NAME [KEY...]
ended() {
	run=$1
	shift
	see "$run" "ended $run" "$@"
	tmux display-message -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}' >"$run.modes"
	/in/abi_probe state >"$run.xen"
}
