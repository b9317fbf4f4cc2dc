# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
need web cache
for guest in web=6.1 cache=6.12; do
	name=${guest%=*} kernel=${guest#*=}
	guest-run "$name" "insmod /in/$kernel/split.ko"
	start "$name" -F 1999 --passive "$name"
	wait_for_samples "$name" 7000 --mode kernel
	xenoprof stop
	guest-run "$name" 'rmmod split'
done
