#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Sets up the tutorial's host: a guest that sends to dom0 without end, and too slowly.
set -e

GUEST_NET=1 guest-start web pv 6.1
nc -l -p 9000 -e dd of=/dev/null bs=256k 2>/dev/null &
guest-run web 'cp -r /in/guest/* /
	ethtool -K eth0 tso off gso off >/dev/null
	nc 10.0.1.1 9000 -e dd if=/dev/zero bs=256k &'

cat >/bin/throughput <<'END'
#!/bin/sh
before=$(cat /sys/class/net/vif*/statistics/rx_bytes)
sleep 5
echo "$((($(cat /sys/class/net/vif*/statistics/rx_bytes) - before) / 5000)) kB/s"
END
chmod +x /bin/throughput
