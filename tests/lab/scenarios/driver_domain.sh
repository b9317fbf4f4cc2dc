# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# A guest's network in a driver domain, which has the newer kernel.
GUEST_CONFIG='driver_domain = 1' guest-start driver pv 6.12
guest-run driver 'insmod /in/6.12/xen-netback.ko; /in/bin/load receive &'
guest-start client pv 6.1 bare
client=$(xl domid client)

# The toolstack's daemon for driver domains is not here, so this does its work.
xl network-attach client backend=driver script= &
guest-run driver "until ip link set vif$client.0 name client0 2>/dev/null; do sleep 0.2; done
	ip address add 10.0.0.1/24 dev client0 && ip link set client0 up"
xenstore-write "/local/domain/$(xl domid driver)/backend/vif/$client/0/hotplug-status" connected
wait $!
# shellcheck disable=SC2016 # For the guest's shell.
guest-run client 'insmod /frontends/$(uname -r)/lib/modules/xen-netfront.ko
	until ip address add 10.0.0.2/24 dev eth0 2>/dev/null; do sleep 0.2; done
	ip link set eth0 up
	until ping -c 1 -W 1 10.0.0.1 >/dev/null; do sleep 0.2; done
	/in/bin/load send 10.0.0.1 0 &'
settle client driven -g -F 499 --active driver --passive driver
sleep 8
xenoprof stop
guest-run client 'killall load'

# The lab has no stub domain and no tapdisk.  Others stand in, under the keys that their toolstacks write.
/in/bin/load work 50 &
echo $! >tapdisk
guest-run driver '/in/bin/load work 50 &'
xenstore-write "/local/domain/$client/image/device-model-domid" "$(xl domid driver)" \
	"/local/domain/$client/device/vbd/51712/state" 1 "/local/domain/0/backend/vbd3/$client/51712/kthread-pid" $!
record helpers --no-guest-memory --duration 3
kill $!
xenstore-rm "/local/domain/$client/image/device-model-domid"
xl destroy client
xl destroy driver
