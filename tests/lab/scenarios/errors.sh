# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
export discreet=--no-guest-memory
record earlier --duration 0.5
keep before sha256sum earlier.xenoprof

keep not-root su nobody -c 'xenoprof start --session-dir /tmp/nobody'
keep unknown-domain start earlier --passive 0,nosuch
keep unknown-domain-file start earlier --vmlinux nosuch=/kernels/6.1/vmlinux
keep missing-file start earlier --vmlinux 0=/nowhere
keep junk-file start earlier --vmlinux 0=/etc/passwd
keep program-file start earlier --vmlinux 0=/in/abi_probe
keep other-build start earlier --vmlinux 0=/kernels/6.1/vmlinux
keep linux-as-xen start earlier --xen /kernels/6.1/vmlinux
keep stop-nothing xenoprof stop

start first
keep second-start start earlier
keep first-lives xenoprof stop
keep after sha256sum earlier.xenoprof

mkdir /small
mount -t tmpfs -o size=4m small /small
xenoprof start --session-dir /small
sleep 1
xenoprof dump
keep fill dd if=/dev/zero of=/small/filler
wait_for xen_is_closed
keep disk-filled xenoprof stop
keep disk-full xenoprof start --session-dir /small
cp /small/current.xenoprof filled.xenoprof
keep leftovers ls -A /small
umount /small
