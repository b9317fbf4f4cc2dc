# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
export discreet=--no-guest-memory
keep auto record auto --duration 0.5
keep event record event -e LLC_MISSES:6000 --duration 0.5
keep stat xenoprof stat --duration 0.5
keep list xenoprof list
