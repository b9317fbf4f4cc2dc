# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# shellcheck source=tests/lab/scenarios/tmux.sh
. /in/scenarios/tmux.sh

line_of() {
	tmux capture-pane -p | grep -n -m 1 "$1" | cut -d : -f 1
}

# choose PATTERN: the first row that has it.  While top is paused, rows keep their places.
choose() {
	steps=$(($(line_of "$1") - $(line_of '^>')))
	key=Down
	[ $steps -ge 0 ] || key=Up steps=$((-steps))
	[ $steps = 0 ] || tmux send-keys -N $steps $key
	see chosen "^>.*$1"
}

is_small() {
	tmux capture-pane -p >small.screen
	tail -n 1 small.screen | grep -q '^q quit' && head -n 1 small.screen | grep -q '^xenoprof top'
}

is_forgotten() {
	! shows forgotten '^. brief'
}

need web db cache
guest-run web '/in/bin/shares &'
xl create -q -p /dev/null 'name="brief"' 'type="pvh"' 'memory=96' 'kernel="/kernels/6.1/boot.elf"'
ls -lR /var/lib/xenoprof >sessions.before 2>&1 || true

open_terminal
begin quit --delay 1 --active web --passive brief --no-guest-memory
see host 'web +user +shares +user_thirty'
see paused paused Space
choose ' web '
see domain 'PID +Process' Enter
choose ' shares$'
see process 'web > pid' Enter
see kernel 'only kernel' m m
see help 'scroll the symbols' m m '?'
see back '^All domains \(paused\)' x Left Left

tmux resize-window -x 50 -y 16
wait_for is_small
tmux resize-window -x 100 -y 30
see large 'Space pause'

choose ' brief '
see brief '^All domains > brief$' Enter Space
xl destroy brief
see gone 'brief has gone'
wait_for is_forgotten
keep status xenoprof status
ended quit q

ls -lR /var/lib/xenoprof >sessions.after 2>&1 || true
guest-run web 'killall shares'
