# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
need web
guest-run web 'insmod /in/6.1/split.ko'
keep events xenoprof list
keep start start bare --source classic
keep events-meanwhile xenoprof list
wait_for_samples bare 5500 --mode kernel --domain web
xenoprof stop

export discreet=--no-guest-memory
record auto --duration 0.2
keep tiny record tiny -e cycles:5000 --duration 1
start killed --source classic
killall -9 xenoprof
start again --source classic
xl destroy web
keep gone wait_for is_gone web
sleep 1
keep list xl list
xenoprof stop
