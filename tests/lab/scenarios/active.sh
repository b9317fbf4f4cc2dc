# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
need web db cache
for guest in web db cache; do
	guest-run $guest '/in/bin/shares & sleep 0.5; killall -STOP shares'
done
start shares -F 1999 --active web,db --passive cache
xenoprof dump
for guest in web db cache; do
	guest-run $guest 'killall -CONT shares'
done
wait_for_samples shares 5000 --mode user --domain web,db
xenoprof stop
for guest in web db cache; do
	guest-run $guest 'killall shares'
done
