# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The hypervisor: Debian's source, our hooks and our overlay, or as Debian built it.

# Print the suite that has $xen_release.
xen_suite() {
	local entry

	for entry in $XEN_SUITES; do
		[ "${entry%=*}" != "$xen_release" ] || { echo "${entry#*=}" && return; }
	done
	broken "Debian has no Xen ${xen_release:-for this system}; name a source tree with XEN_SRC," \
		"or one of these with XEN_RELEASE: ${XEN_SUITES//=/ of }"
}

# Print the path of the .dsc file of $xen_release.
xen_source() {
	local suite

	suite=$(xen_suite)
	source_package xen "$xen_release"
}

# copy_xen_source DSC|DIRECTORY [PART...]: into ./tree, and its configuration to ./config.
copy_xen_source() {
	local source=$1 part

	touch config
	if [ -d "$source" ]; then
		mkdir tree
		for part in Config.mk config xen "${@:2}"; do
			cp -r "$source/$part" tree/
		done
		[ ! -e tree/xen/.config ] || cp tree/xen/.config config
	else
		dpkg-source --no-copy -x "$source" tree
		cp tree/debian/xen-kconfig config
	fi
}

# describe_source DSC|DIRECTORY: for a key of the cache.
describe_source() {
	if [ -d "$1" ]; then
		find "$1/xen" -type f -printf '%p %s %T@\n' | sort
	else
		cat "$1"
	fi
}

# xen_hooks KIND
xen_hooks() {
	cat "$top/xen/hooks"
	[ "$architecture" = amd64 ] || cat "$top/xen/hooks-arm"
	[[ $1 != lab && $1 != flask ]] || cat "$top/lab/xen-hooks"
}

# prepare_xen_tree DSC|DIRECTORY KIND
prepare_xen_tree() {
	local kind=$2 debug=y

	copy_xen_source "$1"
	python3 "$top/xen/scripts/apply_hooks.py" <(xen_hooks "$kind") tree/xen
	[ "$kind" != n ] || debug=n
	{
		cat config
		printf 'CONFIG_%s\n' "DEBUG=$debug" XENOPROF2=y
		[ "$kind" != flask ] || printf 'CONFIG_%s\n' XSM=y XSM_FLASK_POLICY=y
	} >tree/xen/.config
}

overlay_files() (
	cd "$top" && find xen/arch xen/common xen/include -type f | sort
)

overlay_digest() {
	overlay_files | (cd "$top" && xargs sha256sum) | digest
}

# Only files that differ are touched, so that make rebuilds no more than it must.
lay_overlay() {
	local tree=$1 file

	for file in "$tree"/xen/{arch/*,common}/profiler/*.[ch]; do
		[ -e "$top/${file#"$tree"/}" ] || rm "$file"
	done
	overlay_files | while read -r file; do
		cmp -s "$top/$file" "$tree/$file" || install -D -m 644 "$top/$file" "$tree/$file"
	done
}

compile_xen() {
	local tree=$1 work

	work=$tree/xen
	lay_overlay "$tree"
	make -C "$work" olddefconfig
	# DWARF changes no code, and gives Xen's samples their source lines.
	make -C "$work" -j"$(nproc)" EXTRA_CFLAGS_XEN_CORE=-g XEN_WHOAMI=xenoprof \
		XEN_DOMAIN=xenoprof XEN_BUILD_HOST=xenoprof XEN_VENDORVERSION=-xenoprof
	cp "$work"/{xen,xen-syms,xen-syms.map} .
	gzip -nk xen
	cp "$work/.config" config
	ln -s "$tree" tree
}

locked_compile_xen() {
	(
		flock 8
		compile_xen "$1/tree"
	) 8>"$1/build.lock"
}

# our_xen KIND [DSC|TREE]: print a directory with xen, xen.gz and xen-syms.  The kind is n or y,
# without or with assertions; lab, which adds the lab's own hooks; or flask, which adds XSM to that.
our_xen() {
	local kind=$1 source base_key key base

	source=$(realpath "${2:-$(xen_source)}")
	base_key=$({ xen_hooks "$kind" && declare -f prepare_xen_tree compile_xen &&
		cat "$top/xen/scripts/apply_hooks.py" && describe_source "$source"; } | digest)-$kind
	key=$(overlay_digest)
	base=$(cached "xen/tree-$base_key" "unpacking and patching Xen" prepare_xen_tree "$source" "$kind")
	cached "xen/build-$base_key-$key" "building Xen" locked_compile_xen "$base"
}

compile_unpatched_xen() {
	dpkg-source --no-copy -x "$1" tree
	{ cat "$2/config" && echo "$3"; } >tree/xen/.config
	make -C tree/xen olddefconfig
	make -C tree/xen -j"$(nproc)" EXTRA_CFLAGS_XEN_CORE=-fno-omit-frame-pointer
	cp tree/xen/xen.gz .
	rm -r tree
}

# unpatched_xen [OPTION=VALUE]: print a directory with a xen.gz that lacks the profiler,
# and is otherwise what "make xen" builds.
unpatched_xen() {
	local ours dsc

	ours=$(our_xen n)
	dsc=$(xen_source)
	cached "xen/unpatched-$(cat "$dsc" "$ours/config" - <<<"${1:-}" | digest)" "building Xen without the profiler" \
		compile_unpatched_xen "$dsc" "$ours" "${1:-}"
}

# A live patch needs a hypervisor and its very source, and a mirror may have lost either.
fetch_stock_xen() {
	local package=xen-hypervisor-$xen_release-amd64 version

	for version in ${1:-$(versions show "$package")}; do
		if unpack "$package=$version" root && unpack "$package-dbg=$version" root &&
			private_apt apt-get source --download-only "xen=$version"; then
			cp root/boot/xen-*.gz xen.gz
			cp root/boot/xen-*.config config
			cp "root/usr/lib/debug/boot/xen-syms-$xen_release-amd64" xen-syms
			echo "$version" >version
			gzip -dk xen.gz
			rm -r root
			return
		fi
		rm -rf ./*
	done
	echo "Debian no longer has Xen ${1:-$xen_release} with its source; upgrade Xen, or name its tree" >&2
	return 1
}

# stock_xen [VERSION]: print a directory with Debian's xen, xen.gz, xen-syms, config, version and .dsc.
stock_xen() {
	local suite

	suite=$(xen_suite)
	cached "xen/stock-${1:-$xen_release}" "fetching Debian's Xen ${1:-$xen_release}" fetch_stock_xen "$@"
}

# Print a directory with the xl and the services of $xen_release.
xen_tools() {
	local suite

	suite=$(xen_suite)
	programs xen-tools "xen-utils-$xen_release" xenstore-utils
}
