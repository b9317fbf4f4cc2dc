# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# The demo's story, in dom0.  web is slow, because a guest with twice its weight is pinned to its CPU.
set -e

show() {
	printf '\ndom0# %s\n' "$*"
	"$@"
}

echo "Booting two guests with nothing of xenoprof's in them: web runs Perl, and batch a Go program." >&2
guest-start web pv 6.1 bare &
guest-start batch pvh 6.12 bare
wait $!
xl vcpu-pin web all 1
xl vcpu-pin batch all 1
xl sched-credit2 -d batch -w 512
guest-run web 'cp -r /in/root/* / && { /usr/bin/perl /srv/words.pl & }'
guest-run batch 'cp -r /in/root/* / && { /usr/bin/gojq -n -f /srv/sums.jq & }'

echo "Why is web slow?" >&2
ln -s /out /var/lib/xenoprof
cd /out
show xenoprof record -g -F 99 --inspect web,batch --duration 30
show xenoprof report --limit 12
show xenoprof report --waits --domain web
show xenoprof export --format html -o profile.html
