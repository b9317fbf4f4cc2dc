# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# What "make demo" runs in dom0: two guests with different kernels and different
# work, and one report.
set -e

show() {
	echo "dom0# $*" >&2
	"$@"
}

echo "Booting two guests ..." >&2
guest-start web pv 6.1 &
guest-start db pvh 6.12
wait $!

# Under emulation the symbols take half a minute to read, so the guests' work begins after that.
show xenoprof start --session-dir /out -g -F 199 --active web
show xenoprof dump
guest-run web 'dd if=/dev/urandom bs=64k | gzip -1 >/dev/null &'
guest-run db 'dd if=/dev/zero of=/dev/null bs=1M &'
began=@$(date +%s)
show sleep 20
show xenoprof stop
guest-run web 'killall dd'
guest-run db 'killall dd'

show xenoprof report --session-dir /out --session current --since "$began" --limit 25
show xenoprof export --session-dir /out --session current --since "$began" --format html -o /out/profile.html
