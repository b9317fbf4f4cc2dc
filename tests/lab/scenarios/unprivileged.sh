# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
export discreet=--no-guest-memory
need web cache
start during
for guest in web=6.1 cache=6.12; do
	keep "${guest%=*}" guest-run "${guest%=*}" \
		"insmod /in/${guest#*=}/intruder.ko; cat /sys/module/intruder/parameters/results; rmmod intruder"
done
keep stop xenoprof stop
