#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Sets up the tutorial's host: a guest that sends to dom0 without end, and too slowly.
set -e

# xl also runs this as the interface's hotplug script.
if [ -n "${XENBUS_PATH:-}" ]; then
	[ "$1" = online ] || exit 0
	ip address add 10.0.0.1/24 dev "${vif:?}"
	ip link set "$vif" up
	exec xenstore-write "$XENBUS_PATH/hotplug-status" connected
fi

insmod /in/dom0/lib/modules/xen-netback.ko
GUEST_CONFIG="vif = ['script=/in/set-up']" guest-start web pv 6.1
nc -l -p 9000 -e dd of=/dev/null bs=256k 2>/dev/null &
guest-run web 'cp -r /in/guest/* /
	insmod /lib/modules/xen-netfront.ko
	until ip address add 10.0.0.2/24 dev eth0 2>/dev/null; do sleep 0.2; done
	ip link set eth0 up
	ethtool -K eth0 tso off gso off >/dev/null
	until ping -c 1 10.0.0.1 >/dev/null; do sleep 0.2; done
	nc 10.0.0.1 9000 -e dd if=/dev/zero bs=256k &'

cat >/bin/throughput <<'END'
#!/bin/sh
before=$(cat /sys/class/net/vif*/statistics/rx_bytes)
sleep 5
echo "$((($(cat /sys/class/net/vif*/statistics/rx_bytes) - before) / 5000)) kB/s"
END
chmod +x /bin/throughput
