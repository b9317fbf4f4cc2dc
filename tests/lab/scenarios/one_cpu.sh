# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
export discreet=--no-guest-memory
keep nmi record nmi --source nmi-timer --duration 0.1
record clock -e cpu-clock --duration 0.1
record auto --duration 0.1
