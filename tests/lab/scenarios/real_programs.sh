# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Debian's own stripped programs, from a disk.
mkdir /real
mount-disk /real/debian
mount -o remount,ro /real/debian
GUEST_MEMORY=768 GUEST_DISK=/dev/vda guest-start real pvh 6.12
guest-run real 'mkdir /debian && mount -o ro /dev/xvda /debian && mount --bind /dev /debian/dev'

# run SESSION OPTION...: each program until it has enough samples.
run() {
	start "$@" -g -F 499 --passive real
	for program in python3 perl xz openssl gojq; do
		guest-run real "chroot /debian \$(cat /debian/work/$program) >/dev/null 2>&1 &"
		wait_for_samples "$1" 600 --process $program --mode user
		# openssl's work is finite, so it may have ended already.
		guest-run real "killall -q $program || [ $program = openssl ]"
	done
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
