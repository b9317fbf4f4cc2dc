# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Settings, progress and the cache.  The caller sets $top to the checkout.

set -euo pipefail
shopt -s inherit_errexit nullglob

readonly EXIT_HANG=124 EXIT_RIG=125 EXIT_CRASH=126

# Xen's and Linux's builds must not inherit the flags of a make that runs us.
unset MAKEFLAGS MFLAGS MAKELEVEL
eval "$(make -s -f "$top/Config.mk" print-config)"
unset CFLAGS LDFLAGS
cache=$XENOPROF_CACHE
mkdir -p "$cache"

# What is built for a real host sets this to $XEN_RELEASE, and then speaks in its own name.
xen_release=$LAB_RELEASE speaker=lab

say() {
	echo "$speaker: $*" >&2
}

broken() {
	say "$*"
	exit $EXIT_RIG
}

# step TITLE COMMAND...: run it quietly, showing that time passes.
step() {
	local title=$1 log job start=$SECONDS shown=0 status=0

	shift
	log=$(mktemp)
	say "$title"
	"$@" >"$log" 2>&1 </dev/null &
	job=$!
	while kill -0 $job 2>/dev/null; do
		sleep 0.2
		if ((SECONDS - start >= shown + 15)); then
			shown=$((SECONDS - start))
			say "  ... $shown s"
		fi
	done
	wait $job || status=$?
	((status == 0)) || tail -n 30 "$log" >&2
	rm -f "$log"
	((status == 0)) || broken "failed: $title"
}

# The key of a cache entry: a digest of the standard input.
digest() {
	sha256sum | cut -c1-12
}

# cached NAME TITLE COMMAND...: print the directory that COMMAND fills, running
# it there first unless that has been done.  An interrupted run leaves no entry.
cached() {
	local dir=$cache/$1 title=$2

	shift 2
	mkdir -p "$(dirname "$dir")"
	(
		flock 9
		if [ ! -d "$dir" ]; then
			rm -rf "$dir.new"
			mkdir "$dir.new"
			cd "$dir.new"
			step "$title" "$@"
			mv "$dir.new" "$dir"
		fi
	) 9>"$dir.lock"
	echo "$dir"
}
