# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Guests with less memory than they are told of.  With no balloon, the pool cannot cover the rest.
GUEST_CONFIG='maxmem = 1024' GUEST_ARGS=initcall_blacklist=balloon_init guest-start lean pvh 6.1
xl create -q -p /dev/null "name='unborn'; type='pvh'; kernel='/kernels/6.1/boot.elf'; memory=128; maxmem=1024"
xl pause lean

on_demand() {
	xl dmesg -c >/dev/null
	xl debug-keys q
	xl dmesg | grep -o 'PoD entries=[1-9].*'
}

keep before on_demand
record lean -g --duration 1
keep frames /in/abi_probe frames "$(xl domid unborn)" 262144
keep after on_demand
keep list xl list
xl destroy lean
xl destroy unborn
