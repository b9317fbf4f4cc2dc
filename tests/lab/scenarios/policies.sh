# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
xl loadpolicy /in/policies/allowed
guest-start web pv 6.1 &
GUEST_CONFIG="seclabel = 'system_u:system_r:prot_domU_t'" guest-start secret pv 6.1 bare
wait $!
guest-run secret 'dd if=/dev/urandom of=/dev/null bs=64k &'

for policy in allowed narrow; do
	xl loadpolicy /in/policies/$policy
	start $policy --active web
	guest-run web '/in/bin/twin_a 1000'
	xenoprof stop
done

xl loadpolicy /in/policies/denied
keep denied record denied --duration 1
keep mode xl getenforce
