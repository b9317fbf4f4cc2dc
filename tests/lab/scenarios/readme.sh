# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# dom0 is a new Debian with its own Xen, in which "make deb" has been run.
keep debian cat /etc/debian_version
keep xen cat /sys/hypervisor/version/extra /sys/hypervisor/compilation/compiled_by
while :; do ls -R /usr/share >/dev/null; done &
keep readme sh -ec 'cd /root/xenoprof && . /in/readme.sh'
kill $!
keep report xenoprof report --format json
keep payloads xen-livepatch list
