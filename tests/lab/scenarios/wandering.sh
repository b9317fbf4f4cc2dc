# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
export discreet=--no-guest-memory
guest-start nomad pv 6.1
start life --active nomad --passive nomad
spin() {
	guest-run nomad "/in/bin/$1 &"
	wait_for_samples life 300 --mode user --process "$1"
}
spin twin_a

xl save nomad /tmp/nomad
xl restore /tmp/nomad
rm /tmp/nomad
spin twin_b

old=$(xl domid nomad)
xl reboot nomad
wait_for is_gone "$old"
wait_for sh -c "[ \$(grep -c '^@ready' /var/log/xen/console/guest-nomad.log) = 2 ]"
spin shares

xl destroy nomad
xenoprof dump
keep list xl list
xenoprof stop
keep pages /in/abi_probe state
