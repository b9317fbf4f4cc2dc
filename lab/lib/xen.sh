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

# xen_patches KIND
xen_patches() {
	sed "s|^|$top/xen/patches/|" "$top/xen/patches/series"
	[[ $1 != lab && $1 != flask ]] || printf '%s\n' "$top"/lab/xen/*.patch
}

# prepare_xen_tree DSC|DIRECTORY KIND
prepare_xen_tree() {
	local source=$1 kind=$2 patch debug=y

	touch config
	copy_xen_source "$source"
	xen_patches "$kind" | while read -r patch; do
		patch -d tree -p1 --fuzz=1 --forward --batch <"$patch" ||
			broken "${patch#"$top"/} does not fit this Xen; use one with fewer changes of its own"
	done
	rm -r tree/xen/arch/x86/oprofile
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

# Only files that differ are touched, so that make rebuilds no more than it must.
lay_overlay() {
	local tree=$1 file

	for file in "$tree"/xen/{arch/x86/oprofile,common/profiler}/*.[ch]; do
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
	cp "$work"/{xen,xen.gz,xen-syms,xen-syms.map} .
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
# without or with assertions; lab, which adds the lab's patches; or flask, which adds XSM to that.
our_xen() {
	local kind=$1 source=${2:-} base_key key base

	if [ -d "$source" ]; then
		source=$(realpath "$source")
		key=$(find "$source/xen" -type f -printf '%p %s %T@\n' | sort)
	else
		source=${source:-$(source_package xen "$XEN_SERIES")}
		key=$(<"$source")
	fi
	base_key=$({ xen_patches "$kind" | xargs -d '\n' cat && declare -f prepare_xen_tree compile_xen &&
		echo "$key"; } | digest)-$kind
	key=$(overlay_files | (cd "$top" && xargs sha256sum) | digest)
	base=$(cached "xen/tree-$base_key" "unpacking and patching Xen" prepare_xen_tree "$source" "$kind")
	cached "xen/build-$base_key-$key" "building Xen" locked_compile_xen "$base"
}

compile_unpatched_xen() {
	dpkg-source --no-copy -x "$1" tree
	cp "$2/config" tree/xen/.config
	make -C tree/xen olddefconfig
	make -C tree/xen -j"$(nproc)" EXTRA_CFLAGS_XEN_CORE=-fno-omit-frame-pointer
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
	cp root/boot/xen-*.config config
	gzip -dk xen.gz
	rm -r root
}

stock_xen() {
	cached "xen/debian-$XEN_SERIES" "fetching Debian's Xen" fetch_stock_xen
}
