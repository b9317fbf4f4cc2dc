# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# The second event counts the instructions for which NMIs are blocked.  dom0 is
# kept busy by the collector, which reads its symbols.
export discreet=--no-guest-memory
record flat -e cycles:500000,rfefe:5000 --duration 0.3
record stacks -e cycles:500000,rfefe:5000 -g --duration 0.3
