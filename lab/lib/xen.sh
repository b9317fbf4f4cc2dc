# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The hypervisor: Debian's source, our hooks and our overlay.

prepare_xen_tree() {
	local dsc=$1 debug=$2 patch

	dpkg-source --no-copy -x "$dsc" tree
	while read -r patch; do
		patch -d tree -p1 --fuzz=1 <"$top/xen/patches/$patch"
	done <"$top/xen/patches/series"
	rm -r tree/xen/arch/x86/oprofile
	{
		cat tree/debian/xen-kconfig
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
}

locked_compile_xen() {
	(
		flock 8
		compile_xen "$1/tree"
	) 8>"$1/build.lock"
}

# our_xen y|n (debug or not): print a directory with xen, xen.gz and xen-syms.
our_xen() {
	local debug=$1 dsc base_key key base

	dsc=$(source_package xen "$XEN_SERIES")
	base_key=$(cat "$dsc" "$top"/xen/patches/* <(declare -f prepare_xen_tree) | digest)-$debug
	key=$(cd "$top" && find xen/arch xen/include -type f | sort | xargs sha256sum | digest)
	base=$(cached "xen/tree-$base_key" "unpacking and patching Xen" prepare_xen_tree "$dsc" "$debug")
	cached "xen/build-$base_key-$key" "building Xen" locked_compile_xen "$base"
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
