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

guest-run web 'dd if=/dev/urandom bs=64k | gzip -1 >/dev/null &'
guest-run db 'dd if=/dev/zero of=/dev/null bs=4k &'

show xenoprof start --session-dir /out -g --active web
show sleep 8
show xenoprof stop
show xenoprof report --session-dir /out --limit 25

show xenoprof export --session-dir /out --format html -o /out/profile.html
