# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# dom0 without the driver.  Nobody has asked for its processes, so the recording does not wait for its kernel.
rmmod xenoprof
start dom0 -g --passive 0
xenoprof dump
sleep 2
timeout 9 /in/bin/seventy || true
xenoprof stop
modprobe xenoprof
