# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
keep before /in/pmu_probe registers
start idle --no-guest-memory
xenoprof dump
keep quiet xenoprof status --format json
sleep 2
xenoprof stop

need web
guest-run web 'insmod /in/6.1/split.ko'
start split -F 1999 -e cycles,instructions --passive web
wait_for_samples split 13000 --mode kernel
xenoprof stop
guest-run web 'rmmod split'

export discreet=--no-guest-memory
keep list xenoprof list
keep masks xenoprof list retired
model_event=$(awk '$1 ~ /:/ && NR > 1 { print tolower($1); exit }' masks.out)
record named -e "${model_event:-retired_uops}" -e r00C0 --duration 0.2
keep five record five -e cycles,instructions,branches,branch-misses,cache-misses,cache-references,r1,r2
keep unknown record unknown -e cycels
keep tiny record tiny -e cycles:100
keep bits record bits -e r53003c

keep cycle /in/pmu_probe cycle
keep after /in/pmu_probe registers
keep messages xl dmesg
