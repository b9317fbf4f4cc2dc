# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Debian's own stripped programs, from a disk.
mkdir /real
mount-disk /real/debian
mount -o remount,ro /real/debian
GUEST_MEMORY=768 GUEST_DISK=/dev/vda guest-start real pvh 6.12
guest-run real 'mkdir /debian && mount -o ro /dev/xvda /debian && mount --bind /dev /debian/dev'

# run SESSION OPTION...: each for some seconds.
run() {
	start "$@" -g -F 299 --passive real
	# shellcheck disable=SC2016 # For the guest's shell.
	guest-run real 'for program in python3 perl xz openssl gojq; do
		timeout 8 chroot /debian $(cat /debian/work/$program) >/dev/null 2>&1
	done; true'
	xenoprof stop
}

# First with only the pages that the programs themselves have read.
run cold --inspect real
run sysroot --inspect real --sysroot real=/real
guest-run real 'find /debian/usr/bin /debian/usr/lib/x86_64-linux-gnu /debian/lib/x86_64-linux-gnu -maxdepth 1 -type f |
	xargs cat >/dev/null'
run cached --inspect real
run agent --active real
xl destroy real
