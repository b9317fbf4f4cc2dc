# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Two guests with a disk and a network each.  One of the disks is slow.
load-modules /backends
dd if=/dev/zero of=/tmp/disk bs=1M count=4
losetup /dev/loop0 /tmp/disk
GUEST_NET=1 GUEST_DISK=$(slow-disk 50) guest-start left pv 6.1 bare &
GUEST_NET=1 GUEST_DISK=/dev/loop0 guest-start right pvh 6.12 bare
wait $!
/in/bin/load receive &
receiver=$!

# load GUEST [ARGUMENT...]: in the place of the one before.
load() {
	guest=$1
	shift
	guest-run "$guest" "killall load; ${1:+/in/bin/load $* &} true"
}

send() {
	load "$1" send "10.0.$(xl domid "$1").1" "$2"
}

# The symbols are read once, so that this is not what the first session shows.
record symbols -g --duration 1
record idle --duration 3

load left read /dev/xvda 4
ping -q -i 0.05 "10.0.$(xl domid right).2" &
record slow --duration 4
kill $!
load left

load right read /dev/xvda 256
record disk -g -F 499 --passive 0 --duration 9
load right

send left 0
record one -g -F 499 --passive 0 --duration 6

send left 8000
send right 1000
record left -g -F 499 --passive 0 --duration 8
send left 1000
send right 8000
record right -g -F 499 --passive 0 --duration 8

kill $receiver
xl destroy left
xl destroy right
