# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
yes >/dev/null &
for source in counters nmi-timer; do
	record $source --source $source --no-guest-memory --duration 2
done
kill $!
