# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# A guest with a CPU to itself rests, and then runs flat out.
need web
xl vcpu-pin 0 all 0
xl vcpu-pin web all 1
start two --no-guest-memory
date +%s >resting
sleep 7
date +%s >rested
guest-run web 'insmod /in/6.1/split.ko'
date +%s >running
sleep 7
date +%s >ran
guest-run web 'rmmod split'
xenoprof stop
xl vcpu-pin 0 all all
xl vcpu-pin web all all
