# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
guest-start peeper pvh 6.12 bare
peep() {
	guest-run peeper 'insmod /in/6.12/peeper.ko && cd /sys/module/peeper/parameters && cat seen faults; rmmod peeper'
}

# Under Bochs no ring may get half full.
start peeped --no-guest-memory --buffer-size 4096
keep seen peep
xenoprof stop
keep exits xenoprof exits --format json -- guest-run peeper 'insmod /in/6.12/peeper.ko'
xl destroy peeper
