# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
need web cache
guest-start quiet pv 6.12 bare
guest-run web 'insmod /in/6.1/split.ko'
guest-run cache 'insmod /in/6.12/split.ko own=1'
keep before xl list quiet
keep start start bare
wait_for_samples bare 1700 --domain web,cache --symbol memchr,strnlen,memscan,split_fifty,split_thirty,split_twenty
cp bare.xenoprof running.xenoprof
xenoprof stop
keep after xl list quiet

guest-run cache 'rmmod split'
record stacks -g --passive web --duration 12
for _ in 1 2 3 4 5; do
	start killed -g -F 20000 --no-guest-memory
	sleep 0.3
	killall -9 xenoprof
	xl list >>after-kills
done
HOME=$PWD opcontrol --start --no-vmlinux --session-dir="$PWD/op"
record beside --duration 3
HOME=$PWD opcontrol --shutdown
keep counters record counters --source counters --duration 1
keep events xenoprof list
keep doctor xenoprof doctor
