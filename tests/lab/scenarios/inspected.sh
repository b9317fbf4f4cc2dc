# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# What the scenarios of inspection share.

# seventy GUEST: record it at that work, for long enough to tell the split.
seventy() {
	guest-run "$1" '/in/bin/seventy &'
	start "$1" -g --inspect "$1" --passive "$1"
	wait_for_samples "$1" 5000 --symbol user_seventy,user_thirty
	xenoprof stop
	guest-run "$1" 'pidof seventy; killall seventy' >"$1.pid"
}
