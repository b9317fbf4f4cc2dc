# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# dom0 is a whole Debian, with the packages installed.
keep dkms dkms status
keep driver modprobe xenoprof
mkdir -p /boot/grub
update-grub
cp /boot/grub/grub.cfg .

guest-start web pv 6.12 bare
guest-run web 'modprobe xenoprof; /in/agent agent >/dev/null 2>&1 & /in/bin/twin_a &'
/in/bin/twin_b &
record packaged --active web --duration 5
keep annotated xenoprof report --session-dir . --session packaged --mode xen --by line --format json
/in/prefix/bin/xenoprof record --session-dir . --session cloned --active web --duration 3
kill $!

keep enabled systemctl is-enabled xenoprof
systemctl start xenoprof
wait_for xenoprof dump
sleep 3
systemctl stop xenoprof
keep result systemctl show -P Result xenoprof
keep rotated xenoprof report --since '1h ago' --format json
