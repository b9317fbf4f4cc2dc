# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# A guest whose mappings shift and are too many, beside a calm one.
guest-start restless pv 6.1 bare &
guest-start calm pvh 6.12 bare
wait $!

for slices in 20 400; do
	guest-run restless "/in/bin/restless swap $slices &"
	record swap-$slices -g --inspect restless --passive restless --duration 12
	guest-run restless 'killall restless'
done

guest-run calm '/in/bin/seventy &'
guest-run restless '/in/bin/restless many &'
start many -g -F 199 --inspect restless,calm
sleep 30
cp "/proc/$(recorder_pid)/status" recorder.status
xl destroy restless
sleep 2
xenoprof stop
xl destroy calm
