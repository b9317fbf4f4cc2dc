# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
echo off >/sys/hypervisor/pmu/pmu_mode
start auto --no-guest-memory
keep meanwhile sh -c 'echo self >/sys/hypervisor/pmu/pmu_mode'
xenoprof stop
keep afterwards sh -c 'echo self >/sys/hypervisor/pmu/pmu_mode'
