# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The hypervisor: Debian's source, our hooks and our overlay.

copy_xen_source() {
	if [ -d "$1" ]; then
		mkdir tree
		cp -r "$1"/{Config.mk,config,xen} tree/
		[ ! -e tree/xen/.config ] || cp tree/xen/.config config
	else
		dpkg-source --no-copy -x "$1" tree
		cp tree/debian/xen-kconfig config
	fi
}

# prepare_xen_tree DSC|DIRECTORY y|n
prepare_xen_tree() {
	local source=$1 debug=$2 patch

	touch config
	copy_xen_source "$source"
	while read -r patch; do
		patch -d tree -p1 --fuzz=1 --forward --batch <"$top/xen/patches/$patch" ||
			broken "xen/patches/$patch does not fit this Xen; use one with fewer changes of its own"
	done <"$top/xen/patches/series"
	rm -r tree/xen/arch/x86/oprofile
	{
		cat config
		echo "CONFIG_DEBUG=$debug"
		echo CONFIG_NR_CPUS=512
		# Stacks need frame pointers, which only an expert may ask for.
		echo CONFIG_EXPERT=y
		echo CONFIG_UNSUPPORTED=n
		echo CONFIG_FRAME_POINTER=y
	} >tree/xen/.config
}

# Only files that differ are touched, so that make rebuilds no more than it must.
lay_overlay() {
	local tree=$1 file

	for file in "$tree"/xen/arch/x86/oprofile/*.[ch]; do
		[ -e "$top/${file#"$tree"/}" ] || rm "$file"
	done
	(cd "$top" && find xen/arch xen/include -type f) | while read -r file; do
		cmp -s "$top/$file" "$tree/$file" || install -D -m 644 "$top/$file" "$tree/$file"
	done
}

compile_xen() {
	local tree=$1 work

	work=$tree/xen
	lay_overlay "$tree"
	make -C "$work" olddefconfig
	make -C "$work" -j"$(nproc)" XEN_WHOAMI=xenoprof XEN_DOMAIN=xenoprof XEN_BUILD_HOST=xenoprof \
		XEN_VENDORVERSION=-xenoprof
	cp "$work"/{xen,xen.gz,xen-syms,xen-syms.map} .
	cp "$work/.config" config
}

locked_compile_xen() {
	(
		flock 8
		compile_xen "$1/tree"
	) 8>"$1/build.lock"
}

check_xen_tree() {
	local series

	[[ -e $1/xen/Makefile && -e $1/Config.mk ]] ||
		broken "$1 is no Xen source tree; name the directory that has Config.mk and xen/"
	series=$(sed -nE 's/^export XEN_(SUB)?VERSION *= *//p' "$1/xen/Makefile" | paste -sd .)
	[ "$series" = "$XEN_SERIES" ] ||
		broken "$1 is Xen ${series:-of no known version}, and only $XEN_SERIES is supported"
}

# our_xen y|n (debug or not) [TREE]: print a directory with xen, xen.gz and xen-syms.
our_xen() {
	local debug=$1 source base_key key base

	if (($# > 1)); then
		check_xen_tree "$2"
		source=$(realpath "$2")
		key=$(find "$source/xen" -type f -printf '%p %s %T@\n' | sort)
	else
		source=$(source_package xen "$XEN_SERIES")
		key=$(<"$source")
	fi
	base_key=$(cat - "$top"/xen/patches/* <(declare -f prepare_xen_tree) <<<"$key" | digest)-$debug
	key=$(cd "$top" && find xen/arch xen/include -type f | sort | xargs sha256sum | digest)
	base=$(cached "xen/tree-$base_key" "unpacking and patching Xen" prepare_xen_tree "$source" "$debug")
	cached "xen/build-$base_key-$key" "building Xen" locked_compile_xen "$base"
}

compile_unpatched_xen() {
	dpkg-source --no-copy -x "$1" tree
	cp "$2/config" tree/xen/.config
	make -C tree/xen olddefconfig
	make -C tree/xen -j"$(nproc)"
	cp tree/xen/xen.gz .
	rm -r tree
}

# Print a directory with a xen.gz that lacks our patches, and is otherwise what "make xen" builds.
unpatched_xen() {
	local ours dsc

	ours=$(our_xen n)
	dsc=$(source_package xen "$XEN_SERIES")
	cached "xen/unpatched-$(cat "$dsc" "$ours/config" | digest)" "building Xen without the profiler" \
		compile_unpatched_xen "$dsc" "$ours"
}

fetch_stock_xen() {
	unpack "xen-hypervisor-$XEN_SERIES-amd64" root
	cp root/boot/xen-*.gz xen.gz
	gzip -dk xen.gz
	rm -r root
}

stock_xen() {
	cached "xen/stock-$XEN_SERIES" "fetching Debian's Xen" fetch_stock_xen
}
