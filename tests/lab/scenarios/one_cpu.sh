# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
export discreet=--no-guest-memory
keep nmi record nmi --source nmi-timer --duration 0.1
record clock -e cpu-clock --duration 0.1
record auto --duration 0.1

# The second event counts the instructions for which NMIs are blocked.
dd if=/dev/zero of=/dev/null bs=64k &
record flat -e cycles:1000000,rfefe:5000 --duration 0.5
record stacks -e cycles:1000000,rfefe:5000 -g --duration 0.5
kill $!
