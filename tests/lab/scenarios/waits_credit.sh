# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# shellcheck source=tests/lab/scenarios/contention.sh
. /in/scenarios/contention.sh
open_pool credit
contend
close_pool
