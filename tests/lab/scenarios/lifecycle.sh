# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
start life
guest-start brief pv 6.1
keep first-id xl domid brief
xl reboot brief
wait_for is_gone "$(cat first-id.out)"
wait_for sh -c "[ \$(grep -c '^@ready' /var/log/xen/console/guest-brief.log) = 2 ]"
keep second-id xl domid brief
guest-run brief 'dd if=/dev/urandom of=/dev/null bs=64k &'
sleep 2
keep running xenoprof status --format json

# Even a recorder that holds its mappings must not keep the domain alive.
recorder=$(recorder_pid)
kill -STOP "$recorder"
xl destroy brief
keep gone wait_for is_gone "$(cat second-id.out)"
keep list xl list
kill -CONT "$recorder"
xenoprof dump
keep released xenoprof status --format json
xenoprof stop
