# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
start loads --no-guest-memory -e cycles:500
for revision in $(seq 100); do
	/in/bin/backdoor microcode "$revision" >/tmp/microcode
	xen-ucode /tmp/microcode >>said 2>&1 || echo "$revision" >>failed
done
touch failed
keep messages xl dmesg
keep afterwards xenoprof status --format json
sleep 1
xenoprof stop
