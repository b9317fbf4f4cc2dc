# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Guests with nothing installed.  Between them they have both kernels, KASLR and page-table isolation.
# shellcheck source=tests/lab/scenarios/inspected.sh
. /in/scenarios/inspected.sh
guest-start pv-6.1 pv 6.1 bare &
GUEST_KASLR=1 GUEST_ARGS=pti=on GUEST_VCPUS=2 guest-start pvh-6.12 pvh 6.12 bare
wait $!
seventy pv-6.1
seventy pvh-6.12

# A container as Docker leaves it, one made by hand, and work for a kernel thread.
id=0123456789ab$(printf '%052d' 0)
# shellcheck disable=SC2016 # For the guest's shell.
guest-run pv-6.1 "mount -t cgroup2 none /sys/fs/cgroup && mkdir /sys/fs/cgroup/docker-$id.scope"'
	sh -c "echo 0 >$(echo /sys/fs/cgroup/docker-*)/cgroup.procs; exec /in/bin/twin_a" >/dev/null &
	mkdir /jail && mount -t tmpfs none /jail && cp /in/bin/twin_b /jail
	unshare -pf /jail/twin_b >/dev/null &
	insmod /in/6.1/split.ko'
start unasked --passive pv-6.1
record contained --inspect pv-6.1 --passive pv-6.1 --duration 3
xenoprof stop
xl destroy pv-6.1
xl destroy pvh-6.12
