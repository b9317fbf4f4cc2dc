# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
mkdir disk
mount -t tmpfs -o size=40m disk disk
record mine --no-guest-memory --duration 0.2
cp mine.xenoprof disk/auto-20200101T000000Z.xenoprof
echo notes >disk/auto-notes.xenoprof

# count_deleted FILE: of the files that it names.
count_deleted() {
	grep -o 'disk/[^ ]*' "$1" | sort -u | while read -r path; do
		[ -e "$path" ] || echo "$path"
	done | wc -l
}

# watch FILE: note the disk's state there, until two sessions have been deleted.
watch() {
	: >"$1"
	deleted=0
	while [ "$deleted" -lt 2 ]; do
		sleep 1
		deleted=$(count_deleted "$1")
		echo "$(du -sk disk | cut -f1) $(df -k disk | awk 'END { print $4 }')" disk/* >>"$1"
	done
}

# So fast, and with stacks, that the sessions soon fill their room.
set -- --session-dir disk --every 3s -F 3000 -g --no-guest-memory
xenoprof rotate "$@" --max-size 8M 2>roomy.err &
watch roomy
keep second xenoprof rotate --session-dir disk
kill $!
wait $!
cp -rp disk kept

# Others leave it less than its cap.
dd if=/dev/zero of=disk/ballast bs=1M count=28
xenoprof rotate "$@" --max-size 1G 2>tight.err &
watch tight
kill $!
wait $!
umount disk

has_sessions() {
	[ "$(find aging -name 'auto-*' | wc -l)" -ge "$1" ]
}

# A guest that was named goes away, and a session grows old.
xl create -q -p /dev/null "name='brief'; type='pv'; kernel='/kernels/6.1/boot.elf'; memory=128"
xenoprof rotate --session-dir aging --every 1s --max-age 15s --passive 0,brief --no-guest-memory 2>aging.err &
wait_for has_sessions 2
xl destroy brief
oldest=$(find aging -name 'auto-*' | sort | head -n 1)
wait_for test ! -e "$oldest"
kill $!
wait $!
