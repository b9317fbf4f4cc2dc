# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
export discreet=--no-guest-memory
guest-start old pv 6.1 bare
guest-run old 'insmod /in/6.1/veteran.ko; dd if=/dev/urandom of=/dev/null bs=4k & sleep 0.5'
keep uninvited guest-run old 'cat /sys/module/veteran/parameters/counts'
source=classic
grep -q xenoprof /sys/hypervisor/version/extra && source=auto
keep start start old --source $source --active old
sleep 5
xenoprof stop
keep counts guest-run old 'cat /sys/module/veteran/parameters/counts'
xl destroy old
keep list xl list
