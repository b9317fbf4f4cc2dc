# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
perf() {
	/in/perf/run "$@"
}

keep messages dmesg
keep sleep perf stat -x , -e task-clock,cycles -- sleep 1
keep spin perf stat -x , -e cycles,cycles:u -- awk 'BEGIN { for (i = 0; i < 300000; i++); }'
insmod /in/split.ko own=1
keep stat perf stat -x , -a -e cycles,instructions -- sleep 1
perf record -a -e cycles -c 2000000 -o /tmp/perf.data -- sleep 9
keep report perf report -i /tmp/perf.data --stdio -n --sort symbol
rmmod split
