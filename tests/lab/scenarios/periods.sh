# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
export discreet=--no-guest-memory
keep before /in/pmu_probe registers
need web
guest-run web 'insmod /in/6.1/split.ko'

dd if=/dev/zero of=/dev/null bs=1 &
# A CPU each, so that the shares do not depend on what else dom0 is doing.
xl vcpu-pin 0 all 0
xl vcpu-pin web all 1
record thirds -e CPU_CLK_UNHALTED:2000000,cycles/period=6000000/ --duration 3
record rate --duration 3
keep stat xenoprof stat --format json --duration 3
record user -e cycles:u --duration 1
kill $!
xl vcpu-pin 0 all all
xl vcpu-pin web all all

keep audit xenoprof stat -e cycles --format json -- sh -c \
	'sleep 2; /in/pmu_probe registers >last'
keep text xenoprof stat --duration 0.2
keep intervals xenoprof stat -e cycles,cycles:k --domain web -I 200 --format csv --duration 1

start flood -e cycles:500,instructions:500,branches:500
keep alive guest-run web 'rmmod split; echo alive'
xl list
xenoprof stop

keep cycle /in/pmu_probe cycle
keep after /in/pmu_probe registers
keep messages xl dmesg
