# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
record auto --duration 2
keep pit record pit --source pit --duration 1
