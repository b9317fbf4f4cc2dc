# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
need web
ip link set lo up
url=http://127.0.0.1:6060
xenoprof serve 2>served &
serve=$!
wait_for grep -q serving served

keep profile su nobody -c "wget -qO- '$url/debug/pprof/profile?seconds=1'"
keep metrics su nobody -c "wget -qO- $url/metrics"
keep nothing xenoprof status
keep control su nobody -c 'xenoprof status'

xenoprof rotate --session-dir rotation --active "$(xl domid web)" 2>rotate.err &
rotate=$!
wait_for grep -q sampling rotate.err

cat >prometheus.yml <<END
scrape_configs:
  - job_name: xen
    scrape_interval: 5s
    scrape_timeout: 5s
    static_configs: [{targets: ["127.0.0.1:6060"]}]
END

query() {
	wget -qO- "http://127.0.0.1:9090/api/v1/query?query=$1"
}

has_scraped() {
	query 'sum_over_time(up%5B5m%5D)%3E=8' | grep -q value
}

xl rename web 'w"e\b'
/in/prometheus/prometheus --config.file prometheus.yml --storage.tsdb.path /tmp/prometheus \
	--web.listen-address 127.0.0.1:9090 2>prometheus.err &
prometheus=$!
wait_for query up
wait_for has_scraped
keep series query '%7Bjob=%22xen%22%7D'
kill $prometheus
wait $prometheus
xl rename 'w"e\b' web

# What a guest that runs flat out gains, by us and by Xen's scheduler.
guest-run web 'dd if=/dev/urandom of=/dev/null bs=64k &'
sleep 5
for moment in before after; do
	keep $moment wget -qO- $url/metrics
	keep $moment-xl xl list web
	now >$moment.time
	[ $moment = after ] || sleep 30
done
guest-run web 'killall dd'
kill $serve $rotate
wait $serve $rotate
