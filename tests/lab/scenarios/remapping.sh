# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
keep messages xl dmesg
record auto --duration 7
keep hpet record hpet --source hpet --duration 1
