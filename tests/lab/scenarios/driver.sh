# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
export discreet=--no-guest-memory
keep before /in/pmu_probe registers
keep doctor xenoprof doctor
keep cycle /in/pmu_probe cycle

# Longer than a counter without full-width writes can be loaded with.
yes >/dev/null &
start hotplug -e cycles:3000000000 -e instructions
xen-hptool cpu-offline 1
xen-hptool cpu-online 1
keep back xenoprof status --format json
sleep 5
xenoprof stop
kill $!

keep after /in/pmu_probe registers
keep messages xl dmesg
