# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
need web cache
for guest in web=6.1 cache=6.12; do
	name=${guest%=*} kernel=${guest#*=}
	guest-run "$name" "insmod /in/$kernel/split.ko"
	start "$name" -F 1999 --passive "$name"
	sleep 5
	until xenoprof report --session-dir . --session "$name" --by mode --format csv 2>/dev/null |
		awk -F, '$1 == "kernel" && $2 > 8000 { enough = 1 } END { exit !enough }'; do
		sleep 2
	done
	xenoprof stop
	guest-run "$name" 'rmmod split'
done
