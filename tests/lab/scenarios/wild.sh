# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
need web
guest-run web '/in/bin/wild &'
start wild -g -F 20000 --no-guest-memory --active web --passive web
sleep 2
xenoprof stop
guest-run web 'killall wild'
keep foreign /in/stack_probe
keep messages xl dmesg
