# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# One daemon, which begins paused, samples twice and rests in between.
need web
export HOME="$PWD"
guest-run web '/in/bin/shares &'

keep daemon opcontrol --start-daemon --event=CPU_CLK_UNHALTED:2000000 --no-vmlinux \
	--active-domains="$(xl domid web)" --session-dir=./
keep paused opcontrol --status
keep before xenoprof status --format json
keep start opcontrol --start
keep running opcontrol --status
sleep 1
keep stop opcontrol --stop
keep stopped xenoprof status --format json
sleep 1
keep rested xenoprof status --format json
opcontrol --start
sleep 1
keep shutdown opcontrol --shutdown
keep binary opreport --session-dir=. -l /in/bin/shares --symbols
keep gone opcontrol --status
guest-run web 'killall shares'
