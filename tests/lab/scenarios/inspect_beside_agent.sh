# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# One guest, through its agent and from outside at once.  The twins have their code at one address.
guest-start both pv 6.1
guest-run both 'echo 400 >/proc/sys/kernel/pid_max'

# side_by_side NAME MILLISECONDS ROUNDS
side_by_side() {
	start "$1-agent" --active both --passive both
	record "$1-inspected" --inspect both --passive both -- guest-run both \
		"for _ in \$(seq $3); do /in/bin/twin_a $2; /in/bin/twin_b $2; done" >"$1.pids"
	xenoprof stop
}

side_by_side seconds 1000 8
side_by_side storm 5 250
xl destroy both
