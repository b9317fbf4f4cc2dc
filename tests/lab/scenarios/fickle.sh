# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
need web db
stop_agent db
stop_agent web
guest-run web 'rmmod xenoprof; /in/bin/twin_a &'
keep silent start fickle --active web,db --passive web

# The agent first, which then waits for the driver.
guest-run web 'xenoprof agent 2>/dev/null & modprobe xenoprof'
wait_for_samples fickle 300 --mode user --process twin_a
guest-run web 'killall -9 xenoprof; killall twin_a; sleep 0.2; rmmod xenoprof; /in/bin/twin_b 1500'
guest-run web 'modprobe xenoprof; /in/bin/shares & xenoprof agent &'
wait_for_samples fickle 300 --mode user --process shares
keep second guest-run web 'xenoprof agent'
xenoprof stop

stop_agent web
start rogue --active web,db --passive web,db
guest-run db 'xenoprof agent & /in/bin/twin_a &'
keep flood guest-run web 'killall shares; /in/bin/rogue flood'
keep scribbler guest-run web 'insmod /in/6.1/scribbler.ko; sleep 2; cat /sys/module/scribbler/parameters/*; rmmod scribbler'
keep control guest-run web 'insmod /in/6.1/intruder.ko; cat /sys/module/intruder/parameters/results; rmmod intruder'
xenoprof stop
guest-run db 'killall twin_a'
guest-run web 'xenoprof agent &'
keep pages /in/abi_probe state
