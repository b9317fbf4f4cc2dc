# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Three equal guests keep both CPUs busy.  No kernel has been read before.
forget_kernels
for guest in one two three; do
	guest-start $guest pv 6.1 &
done
wait
for guest in one two three; do
	guest-run $guest 'insmod /in/6.1/split.ko'
done

now >began
keep record record stacks -g --duration 15
now >ended

# The first is killed while it still reads the kernels.
forget_kernels
for way in early:1.3 subscriber:4.6 recorder:3.1; do
	name=${way%:*}
	start "$name" -g
	victim=$(subscriber_pid)
	[ "$name" != recorder ] || victim=$(recorder_pid)
	sleep "${way#*:}"
	now >"$name.killed"
	kill -KILL "$victim"
	wait_for sh -c '! pidof xenoprof'
	keep "$name" xenoprof status
done
for guest in one two three; do
	xl destroy $guest
done
