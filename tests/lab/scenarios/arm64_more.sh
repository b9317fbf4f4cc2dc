# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# After arm64.sh, or alone: waits, exact counts, and a guest that has been given the PMU.
xl domid web >/dev/null 2>&1 || guest-start web pvh 6.1
xl domid db >/dev/null 2>&1 || guest-start db pvh 6.12 bare
keep doctor xenoprof doctor
xl vcpu-pin web all 1
xl vcpu-pin db all 1
xl sched-credit2 -d db -w 512
guest-run web '/in/shares &'
guest-run db '/in/shares &'
keep stat xenoprof stat --duration 2 --format json
guest-run web 'grep "^cpu " /proc/stat' >steal
record neighbour --duration 10
guest-run web 'grep "^cpu " /proc/stat' >>steal
xl destroy web
xl destroy db

export GUEST_CONFIG='vpmu = 1'
start holding --source counters
keep refused guest-start owner pvh 6.1 bare
xenoprof stop
guest-start owner pvh 6.1 bare
keep counters xenoprof record --session-dir . --source counters --duration 1
keep auto xenoprof record --session-dir . --session auto --duration 1
xl destroy owner
