# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
export discreet=--no-guest-memory
# System calls in a PV kernel go through Xen, which returns with interrupts off.
dd if=/dev/zero of=/dev/null bs=1 &
for source in nmi-timer timer; do
	record $source --source $source --duration 3
done
kill $!

record slow -F 10 --duration 3
record fast -F 20000 --duration 1
record short -F 1 --duration 0.001
record seldom --source timer -F 1 --duration 0.001
keep hpet record hpet --source hpet --duration 1
keep command record command -- sh -c 'sleep 1; echo done; exit 3'

# With no option at all.  The collector keeps neither a lock nor a pipe of its caller's.
/in/flock/run held xenoprof start
keep lock /in/flock/run -n held true
sleep 1
xenoprof stop
keep plain xenoprof report
