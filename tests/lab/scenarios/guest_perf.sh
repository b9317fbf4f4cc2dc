# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
guest-start web pv 6.1
start both -F 499 --active web
xenoprof dump
guest-run web '/in/bin/shares &'
keep perf guest-run web 'cd /tmp &&
	/in/perf/run record -a -e cpu-clock -F 199 -o perf.data -- sleep 20 >/dev/null &&
	/in/perf/run report -i perf.data --stdio -n --sort symbol'
xenoprof stop
xl destroy web
