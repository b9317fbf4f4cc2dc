# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Two guests with different kernels: one splits its time in a module, and an active one in a program.
guest-start web pvh 6.1 &
guest-start db pvh 6.12 bare
wait $!
guest-run web 'grep " _stext" /proc/kallsyms' >web.stext
guest-run db 'grep " _stext" /proc/kallsyms' >db.stext
guest-run web '/in/shares &'
guest-run db 'insmod /in/6.12/split.ko own=1'

for source in $(xenoprof list 2>/dev/null | grep -q 'counters free' && echo counters) timer; do
	start "$source" -g --source "$source" --active web
	wait_for_samples "$source" 4700 --symbol split_fifty,split_thirty,split_twenty,user_fifty,user_thirty,user_twenty
	xenoprof stop
done
keep report xenoprof report --session-dir . --session timer --format json
keep annotate xenoprof annotate --session-dir . --session timer --symbol-path /in user_fifty
guest-run web 'killall shares'
guest-run db 'rmmod split'
