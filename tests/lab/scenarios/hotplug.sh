# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
export discreet=--no-guest-memory
for source in nmi-timer timer; do
	start $source --source $source
	xen-hptool cpu-offline 1
	sleep 0.5
	xen-hptool cpu-online 1
	keep $source xenoprof status --format json
	sleep 1
	xenoprof stop
done
