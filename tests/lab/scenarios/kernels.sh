# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
need web db cache
guest-run web 'dd if=/dev/urandom of=/dev/null bs=64k &'
guest-run db 'insmod /in/6.12/split.ko'
guest-run cache 'dd if=/dev/zero of=/dev/null bs=1M &'

settle 'web db cache' files --vmlinux web=/kernels/6.1/vmlinux \
	--vmlinux "$(xl domid db)=/kernels/6.12/vmlinux" --vmlinux cache=/kernels/6.12/vmlinux
keep list-before xl list
keep before xenoprof status --format json
sleep 12
keep list-after xl list
keep after xenoprof status --format json
xenoprof stop

# The guests rest while dom0 reads the files.
brief() {
	settle 'web db cache' "$@"
	sleep 2
	xenoprof stop
}

brief one-file --no-guest-memory --vmlinux db=/kernels/6.12/vmlinux
brief by-timer --source timer --no-guest-memory --vmlinux cache=/kernels/6.12/vmlinuz
record chosen --duration 2 --no-guest-memory --passive "web,$(xl list -v db | awk 'NR == 2 { print $7 }')"

guest-run web 'killall dd'
guest-run db 'rmmod split'
guest-run cache 'killall dd'
keep wrong-kernel start wrong --vmlinux web=/kernels/6.12/vmlinux
