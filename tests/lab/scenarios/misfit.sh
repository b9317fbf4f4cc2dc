# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
export discreet=--no-guest-memory
payload=$(echo /usr/lib/xenoprof/*.livepatch)
mv "$payload" /tmp/payload

cp /tmp/payload /usr/lib/xenoprof/xen-4.20.1-0123abcd.livepatch
keep updated record updated --duration 1
keep updated-doctor xenoprof doctor
rm /usr/lib/xenoprof/*

head -c 100000 /tmp/payload >"$payload"
keep cut record cut --duration 1

mv /tmp/payload "$payload"
start polling --source poll
keep beside record beside --duration 1
keep during xen-livepatch list
xenoprof stop
keep mended record mended --duration 1
keep last xen-livepatch list
