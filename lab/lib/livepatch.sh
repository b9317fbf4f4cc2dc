# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The profiler as a live patch, for one build of Xen.

xen_script() {
	PYTHONDONTWRITEBYTECODE=1 python3 "$top/xen/scripts/$1.py" "${@:2}"
}

has_dwarf() {
	[[ $(readelf --section-headers "$1") = *.debug_info* ]]
}

# But for those that only describe the compiler and the linker.
chosen_options() {
	grep -vE '^(#|$|CONFIG_((CC|AS|LD)_(HAS|IS)_|[A-Z]+_VERSION))' "$1" | sort
}

# prepare_livepatch_tree DSC|DIRECTORY XEN-SYMS CONFIG: leaves ./frames, which has .debug_frame.
prepare_livepatch_tree() {
	copy_xen_source "$1"
	cp "$2" xen-syms
	xen_script prove_layouts version xen-syms "$(tree_version tree)"
	cp "$3" tree/xen/.config
	make -C tree/xen olddefconfig
	diff <(chosen_options "$3") <(chosen_options tree/xen/.config) ||
		broken "this source and compiler cannot give the options above; use those that built this Xen"

	if has_dwarf xen-syms; then
		ln -s xen-syms frames
	else
		make -C tree/xen -j"$(nproc)" EXTRA_CFLAGS_XEN_CORE=-g
		xen_script prove_layouts code xen-syms tree/xen/xen-syms
		mv tree/xen/xen-syms frames
	fi
	echo "include profiler-livepatch.mk" >>tree/xen/Makefile
}

# compile_livepatch BASE VERSION
compile_livepatch() {
	local base=$1 work=$1/tree/xen id

	(
		flock 8
		lay_overlay "$base/tree"
		cp "$top/xen/scripts/livepatch.mk" "$work/profiler-livepatch.mk"
		make -C "$work" -j"$(nproc)" EXTRA_CFLAGS_XEN_CORE=-g profiler-objects
		ld -r -T "$top/xen/scripts/payload.lds" -o code.o "$work"/{common,arch/x86}/profiler/built_in.o
	) 8>"$base/build.lock"

	xen_script prove_layouts types "$base/frames" code.o
	id=$(readelf --notes "$base/xen-syms" | sed -n 's/.*Build ID: //p')
	xen_script link_payload "$base/xen-syms" "$base/frames" code.o "xen-$2-$id.livepatch"
}

# livepatch DSC|DIRECTORY XEN-SYMS CONFIG VERSION: print a directory with xen-VERSION-BUILD_ID.livepatch.
livepatch() {
	local source=$1 syms=$2 config=$3 base_key key base title="unpacking Xen $4"

	grep -qx CONFIG_LIVEPATCH=y "$config" ||
		broken "Xen $4 was built without CONFIG_LIVEPATCH; boot the one that \"make xen\" builds"
	has_dwarf "$syms" || title="rebuilding Xen $4, to compare its code (2 minutes)"

	base_key=$({ describe_source "$source" && declare -f prepare_livepatch_tree &&
		cat "$syms" "$config" && gcc --version; } | digest)
	key=$({ overlay_digest && cat "$top"/xen/scripts/*.*; } | digest)
	base=$(cached "xen/tree-$base_key-live" "$title" prepare_livepatch_tree "$source" "$syms" "$config")
	cached "xen/livepatch-$base_key-$key" "building the live patch" compile_livepatch "$base" "$4"
}

# stock_livepatch VERSION: the same for Debian's Xen; without a version, for the newest.
stock_livepatch() {
	local dir

	dir=$(stock_xen "$1")
	livepatch "$dir"/*.dsc "$dir/xen-syms" "$dir/config" "$(<"$dir/version")"
}
