# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
record auto --duration 1
keep nmi record nmi --source nmi-timer --duration 1
