# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Static libraries from source: those of any release of Xen, and those that Debian has only as shared.

# archive FILE: compile the sources that are named on the standard input, with $flags.
archive() {
	mkdir objects
	# shellcheck disable=SC2016 # For the inner shell.
	flags="-O2 -fPIE -w $flags" xargs -P "$(nproc)" -n 1 \
		sh -c 'gcc $flags -c -o "objects/$(echo "$0" | tr / -).o" "$0"'
	ar rcs "$1" objects/*.o
	rm -r objects
}

# Xen's own makefiles need its configure script, which wants all that its whole toolstack does.
compile_xen_libraries() {
	local flags arch

	copy_xen_source "$1" tools
	tree_release tree >release
	mkdir -p include/xen/foreign
	cp -r tree/tools/include/{*.h,xen-tools,xenstore-compat} include/
	cp -r tree/xen/include/public/* include/xen/
	cp -r tree/tools/include/xen-sys/Linux include/xen/sys
	for arch in x86_32 x86_64; do
		python3 tree/tools/include/xen-foreign/mkheader.py $arch $arch.h \
			tree/xen/include/public/{arch-x86/xen-$arch.h,arch-x86/xen.h,xen.h}
		sed 's/(__align8__ uint64_t)/(uint64_t)/g' $arch.h >include/xen/foreign/$arch.h
	done
	ln -s ../tree/tools/include/xen-external/bsd-sys-queue.h include/_xentoolcore_list.h

	flags='-D_GNU_SOURCE -D__XEN_TOOLS__ -DUSE_PTHREAD -DXEN_RUN_STORED="/var/run/xenstored"'
	flags+=" -Iinclude -iquote tree/tools/xenstore"
	printf '%s\n' tree/tools/libs/{toolcore,toollog,call,evtchn,foreignmemory,gnttab,devicemodel}/*.c \
		tree/tools/libs/{ctrl,store}/*.c tree/tools/xenstore/xs_li[b].c |
		grep -vE '(bsd|minios|solaris|_unimp|/compat|dt_overlay)\.c' | archive libxen.a
	rm -r tree config x86_*.h include/_xentoolcore_list.h
}

# xen_libraries TREE: print a directory with include/, libxen.a and release.  Without a tree, Debian's.
xen_libraries() {
	local source key

	[ -z "${1:-}" ] || xen_release=$(tree_release "$1")
	source=$(realpath "${1:-$(xen_source)}")
	key=$({ describe_source "$source" && declare -f compile_xen_libraries && gcc --version; } | digest)
	cached "libraries/xen-$xen_release-$key" "building the libraries of Xen $xen_release" \
		compile_xen_libraries "$source"
}

# tools_for_release TARGET...: make these of tools/release.mk, and print the directory that has them.
tools_for_release() {
	local libraries command

	libraries=$(xen_libraries "")
	command=(make -s -C "$top" XEN_LIBRARIES="$libraries" "$@")
	"${command[@]}" -q || step "building the tools for Xen $xen_release" "${command[@]}" -j"$(nproc)"
	echo "$top/build/releases/${libraries##*/}"
}

# Debian's static libmicrohttpd needs TLS libraries that are not static, and we use no TLS.
compile_static_libraries() {
	local name flags="-DZYDIS_STATIC_BUILD -DZYCORE_STATIC_BUILD -Izydis/include -Izydis/src"

	for name in libmicrohttpd zydis; do
		dpkg-source --no-copy -x "$(source_package $name "$(library_source_version $name)")" $name
	done
	(cd libmicrohttpd && ./configure --disable-{shared,https,curl,doc,examples,maintainer-mode} &&
		make -C src/microhttpd -j"$(nproc)" libmicrohttpd.la)
	cp libmicrohttpd/src/microhttpd/.libs/libmicrohttpd.a .
	printf '%s\n' zydis/src/*.c | archive libZydis.a
	rm -r libmicrohttpd zydis
}

# Of the library whose headers are installed.
library_source_version() {
	dpkg-query -W -f '${source:Upstream-Version}' "lib${1#lib}-dev"
}

# Print a directory with libmicrohttpd.a and libZydis.a.
static_libraries() {
	local suite=$SYSTEM_SUITE key

	key=$({ dpkg-query -W libmicrohttpd-dev libzydis-dev && declare -f compile_static_libraries; } | digest)
	cached "libraries/static-$key" "building libmicrohttpd and Zydis" compile_static_libraries
}
