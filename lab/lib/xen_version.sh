# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# A hypervisor for a real host must not lack fixes that Debian's has.

OLDEST_XEN=4.17 NEWEST_XEN=4.22

is_older() {
	dpkg --compare-versions "$1" lt "$2"
}

# Xen calls what comes before 4.17.6 "4.17.6-pre".
without_vendor() {
	sed -nE 's/^([0-9]+\.[0-9]+\.[0-9]+)(-(pre|rc))?.*/\1~\3/; s/~$//; p'
}

running_xen() {
	local dir=/sys/hypervisor/version

	[ ! -e $dir/extra ] || echo "$(<$dir/major).$(<$dir/minor)$(<$dir/extra)" | without_vendor
}

# newest_known_xen [VERSION...]: of these, and of what is running, installed, or offered by apt.
newest_known_xen() {
	local newest=0 version

	for version in "$@" $(running_xen) \
		$(apt-cache show "xen-hypervisor-$xen_release-amd64" 2>/dev/null | sed -n 's/^Version: //p'); do
		[[ $version != "$xen_release".* ]] || ! is_older "$newest" "$version" || newest=$version
	done
	echo "$newest"
}

# refuse_older VERSION NEWEST REMEDY
refuse_older() {
	! is_older "$1" "$2" || [ "$1" = "$XEN_OLDER" ] ||
		broken "the source is Xen $1, which lacks the fixes of Debian's $2; $3," \
			"or build it all the same with XEN_OLDER=$1"
}

tree_version() {
	local makefile=$1/xen/Makefile

	[[ -e $makefile && -e $1/Config.mk ]] ||
		broken "$1 is no Xen source tree; name the directory that has Config.mk and xen/"
	sed -nE 's/^export XEN_(|SUB|EXTRA)VERSION *\??= *\.?([^$]*).*/\2/p' "$makefile" | paste -sd . |
		without_vendor
}

# tree_release TREE: print 4.20 or the like, if the profiler fits that.
tree_release() {
	local version release

	version=$(tree_version "$1")
	release=${version%.*}
	if [ -z "$version" ] || is_older "$release" $OLDEST_XEN || is_older $NEWEST_XEN "$release"; then
		broken "$1 is Xen ${version:-of no known version}; name a tree of $OLDEST_XEN to $NEWEST_XEN"
	fi
	echo "$release"
}

dsc_version() {
	sed -n 's/^Version: \(.*[0-9]\..*\)/\1/p' "$1" | head -n 1
}

# xen_for_host n|y [TREE]: as our_xen, unless the source is older than a Xen that is known here.
xen_for_host() {
	local source=${2:-} version newest suite

	if [ -n "$source" ]; then
		xen_release=$(tree_release "$source")
		version=$(tree_version "$source")
		newest=$(newest_known_xen)
		refuse_older "$version" "$(without_vendor <<<"$newest")" "update the tree"
	else
		suite=$(xen_suite)
		newest=$(newest_known_xen "$(versions show "xen-hypervisor-$xen_release-amd64" | sed -n 1p)")
		source=$(xen_source)

		# What is in the cache may be from before that version came out.
		if is_older "$(dsc_version "$source")" "$newest"; then
			source=$(edition=-for-$newest xen_source)
		fi
		refuse_older "$(dsc_version "$source")" "$newest" \
			"give a newer tree as XEN_SRC, or delete $cache/{apt,sources} and try again later"
	fi
	our_xen "$1" "$source"
}
