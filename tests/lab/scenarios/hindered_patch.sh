# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# On a host that has the live patch, and cannot take it.
[ ! -d /in/payloads ] || { mkdir -p /usr/lib && cp -r /in/payloads /usr/lib/xenoprof; }
keep record record best --no-guest-memory --duration 2
keep doctor xenoprof doctor
keep payloads xen-livepatch list
