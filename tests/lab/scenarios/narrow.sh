# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
xl create -q /dev/null "name='narrow'; type='pvh'; kernel='/in/bin/narrow'; memory=64"
for source in auto timer poll; do
	start "$source" -g --source "$source" --passive narrow
	xenoprof dump
	wait_for_samples "$source" 30 --mode kernel --domain narrow
	xenoprof stop
done
xl destroy narrow
