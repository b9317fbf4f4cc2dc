# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
need web
guest-run web '/in/bin/wild &'
start wild -g -F 20000 --active web --passive web
wait_for_samples wild 500 --symbol spin_on
xenoprof stop
guest-run web 'killall wild'
keep foreign /in/stack_probe
keep messages xl dmesg
