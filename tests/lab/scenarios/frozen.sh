# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
export discreet=--no-guest-memory
need web
guest-run web 'dd if=/dev/urandom of=/dev/null bs=64k &'
start frozen --passive web --buffer-size 16
recorder=$(recorder_pid)
sleep 1
kill -STOP "$recorder"
sleep 3
kill -CONT "$recorder"
sleep 1
xenoprof stop

# A ring holds 85 samples, far fewer than come between two drains on time.
record small-rings --passive web --buffer-size 4 --duration 3
guest-run web 'killall dd'
