# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
need web db cache
export discreet=--no-guest-memory
guest-run web '/in/bin/shares &'
record mine --duration 0.2 --passive web
md5sum ./*.xenoprof >sessions.before

set -- --active web --passive cache $discreet
keep json xenoprof top "$@" --session-dir . --session mine --format json --limit 0 -n 5
keep text xenoprof top "$@" -n 2 --delay 0.5 --domain web
keep passive xenoprof top --passive web $discreet --format json -n 1 --delay 0.5 --domain web
keep head sh -c "set -o pipefail; xenoprof top $* --delay 0.5 | head -n 1"
md5sum ./*.xenoprof >sessions.after
start other --passive web
keep beside xenoprof top $discreet --passive web --format json -n 1
xenoprof stop

guest-run web 'killall shares; while [ ! -e /tmp/enough ]; do /in/bin/twin_a 20 >/dev/null; done &'
keep churn xenoprof top "$@" --delay 1 --format json --limit 0 -n 15
guest-run web 'touch /tmp/enough'
