# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
guest-start web pv 6.1
start both -F 499 --active web
xenoprof dump
guest-run web '/in/bin/shares &'
# shellcheck disable=SC2016 # The guest expands it.
keep perf guest-run web 'perf="/in/perf/ld-linux-x86-64.so.2 --library-path /in/perf /in/perf/perf"
	$perf record -a -e cpu-clock -F 199 -o /tmp/perf.data -- sleep 20 >/dev/null &&
	$perf report -i /tmp/perf.data --stdio -n --sort symbol'
xenoprof stop
xl destroy web
