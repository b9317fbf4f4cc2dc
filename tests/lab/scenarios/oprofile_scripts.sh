# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# The calls that OProfile users' scripts make.
need web
export HOME="$PWD"
web=$(xl domid web)
echo "$web" >domid

keep blind-reset opcontrol --reset
keep blind-shutdown opcontrol --shutdown
keep blind-stop opcontrol --stop
keep blind-dump opcontrol --dump
opcontrol --init
keep events opcontrol --list-events
keep type ophelp --get-cpu-type
guest-run web '/in/bin/shares & dd if=/dev/zero of=/dev/null bs=1M &'

opcontrol --vmlinux=/kernels/dom0/vmlinuz --session-dir="$PWD/"
keep start opcontrol --start
timeout 2 dd if=/dev/zero of=/dev/null bs=1M || true
opcontrol --stop
opcontrol --shutdown
keep plain opreport --session-dir="$PWD" -l
opcontrol --save=plain

keep passive opcontrol --start-daemon --event=CPU_CLK_UNHALTED:1000000 --xen=/in/xen-syms --no-vmlinux \
	--passive-domains="$web" --passive-images=/kernels/6.1/vmlinuz
opcontrol --start
sleep 2
opcontrol --stop
keep images opreport --session-dir="$PWD"
keep saved opcontrol --save=passive
keep after-save opcontrol --status
keep empty opreport --session-dir="$PWD"
opcontrol --shutdown
opcontrol --reset

opcontrol --start-daemon --event=CPU_CLK_UNHALTED:1000000 --xen=/in/xen-syms --no-vmlinux \
	--active-domains="$web"
opcontrol --start
/in/bin/twin_b 500
keep reset opcontrol --reset
keep late opcontrol --start --callgraph=16 --event=CPU_CLK_UNHALTED:8000000
/in/bin/twin_a 1000
opcontrol --dump
keep live opreport --session-dir="$PWD" -l /in/bin/twin_a --symbols
opcontrol --stop
opcontrol --save=a
keep deinit opcontrol --deinit
wait_for xen_is_closed
guest-run web 'killall shares dd'

opcontrol --start --passive-domains=0
/in/bin/twin_a 2000
opcontrol --shutdown
opcontrol --save=stacks

keep both opcontrol --start --active-domains="$web" --passive-domains=web
keep absent opcontrol --start --passive-domains=999
keep wrong opcontrol --start --passive-domains="$web" --passive-images=/kernels/6.12/vmlinuz
keep misses opcontrol --start --event=LLC_MISSES:6000:0x41:1:1 --event=LLC_REFS:6000:0x4f:1:1 --callgraph=0
sleep 1
opcontrol --shutdown
keep settings opcontrol --status
