# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
ip link set lo up
echo a-token-of-some-length >token
xenoprof serve --token-file token -g 2>served &
wait_for grep -q serving served
url='http://me:a-token-of-some-length@127.0.0.1:6060/debug/pprof/profile'
/in/bin/twin_a &
for host in one two; do
	hostname $host
	keep $host env HOME=/tmp /in/pprof -proto -seconds 2 -timeout 120 -output $host.pb.gz "$url"
done
hostname lab
killall twin_a

clients=
for client in $(seq 50); do
	wget -qO "client-$client" "$url?seconds=20" &
	clients="$clients $!"
done
for client in $clients; do
	wait "$client"
done
killall xenoprof
wait
keep left find /run/xenoprof -name '*.xenoprof*'
