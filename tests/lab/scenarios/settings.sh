# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Settings that change, and guests that pause, come and go, beside every view.
guest-start held pv 6.1 bare
xl vcpu-pin held all 1
guest-run held '/in/bin/load work 100 &'

start changes
xenoprof dump
sleep 2
now >capped
xl sched-credit2 -d held -c 40 -w 100
sleep 5
now >paused
xl pause held
sleep 5
now >unpaused
xl unpause held
xl vcpu-pin held all 0-1 1
GUEST_VCPUS=2 guest-start brief pv 6.1 bare
xl list brief >listed
xl destroy brief
xenoprof stop

xl vcpu-pin held all 1 all
keep top xenoprof top --batch --format json --iterations 2 --delay 2
keep stat xenoprof stat --format json --duration 3
keep stat-text xenoprof stat --domain held --duration 1

ifconfig lo up
xenoprof serve --listen 127.0.0.1:9100 &
wait_for sh -c 'wget -qO - http://127.0.0.1:9100/metrics | grep -q "recorded_seconds_total \([3-9]\|[1-9][0-9]\)"'
keep metrics wget -qO - http://127.0.0.1:9100/metrics
kill $!
wait $!
xl destroy held
