# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
export discreet=--no-guest-memory
need web
guest-run web 'dd if=/dev/urandom of=/dev/null bs=64k &'
start renamed --passive web
sleep 1
xl rename web shop
sleep 2
xenoprof stop
xl rename shop web

kill -STOP "$(cat /run/xenstored.pid)"
now >began
keep named record named --passive web --duration 1
now >refused
keep all record all --duration 1
kill -CONT "$(cat /run/xenstored.pid)"
guest-run web 'killall dd'
