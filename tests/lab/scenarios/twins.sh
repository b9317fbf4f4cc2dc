# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
need web db cache
start twins --active web,db --passive cache
xenoprof dump
keep web guest-run web '/in/bin/twin_a 1500 & /in/bin/twin_b 1500; wait' &
keep db guest-run db '/in/bin/twin_b 1500; /in/bin/jit; cp /in/bin/stripped /tmp/gone; /tmp/gone 700' &
keep cache guest-run cache '/in/bin/twin_a 1500'
wait
xenoprof stop

start churn --no-guest-memory --active web --passive dom0
wait_for sh -c "xenoprof report --session-dir . --session churn --symbol-status | grep -q \"guest's agent\""
keep churn guest-run web 'for _ in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15; do /in/bin/twin_a 50; /in/bin/twin_b 50; done'
keep own /in/bin/twin_a 300
keep record guest-run web 'xenoprof record --session-dir /tmp -- /in/bin/twin_b 700'
keep report guest-run web 'xenoprof report --session-dir /tmp --format json --by domain,mode,process,image,symbol,address'
keep uninvited guest-run db 'xenoprof record --session-dir /tmp --duration 1'
keep read guest-run web '/in/bin/rogue read'
xenoprof stop
