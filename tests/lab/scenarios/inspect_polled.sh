# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# An unmodified Xen.
guest-start pv-6.1 pv 6.1 bare &
GUEST_ARGS=pti=on guest-start pvh-6.12 pvh 6.12 bare
wait $!
for guest in pv-6.1 pvh-6.12; do
	guest-run $guest '/in/bin/seventy &'
	start $guest -g --inspect $guest --passive $guest
	wait_for_samples $guest 1000 --symbol user_seventy,user_thirty
	xenoprof stop
	xl destroy $guest
done
