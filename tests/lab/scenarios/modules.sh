# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
need web
start swap --passive web,0
xenoprof dump

# A dump has the collector look at the modules.
keep first guest-run web 'insmod /in/6.1/split.ko own=1; cat /proc/modules'
insmod /in/split.ko own=1
xenoprof dump
sleep 1
rmmod split
guest-run web 'rmmod split'
xenoprof dump
keep between xenoprof status --format json

# The kernel reuses an address only once it has got round to freeing it.
keep second guest-run web 'insmod /in/6.1/other.ko; cat /proc/modules'
sleep 2
xenoprof stop
guest-run web 'rmmod other'
