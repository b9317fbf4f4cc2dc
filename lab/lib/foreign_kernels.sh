# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Debian's kernels for other architectures, which the tests read as symbol files.

fetch_foreign_kernel() {
	local meta=$1 version package

	for version in $(versions show "$meta"); do
		package=$(private_apt apt-cache show "$meta=$version" |
			sed -n 's/^Depends: .*\(linux-image-[^ ,]*\).*/\1/p' | sed -n 1p)
		if unpack "$package=$version" root '*/boot/vmlinu*' '*/net/dummy.ko*'; then
			echo "${package#linux-image-}" >release
			echo "$version" >version
			mv root/boot/vmlinu* vmlinuz
			find root -name 'dummy.ko*' -exec mv {} . \;
			rm -r root
			return
		fi
	done
	return 1
}

# The two files come first in the package.  tar stops there, and so spares gigabytes of modules.
fetch_foreign_kernel_debug() {
	local boot=./usr/lib/debug/boot objcopy=llvm-objcopy

	# That of LLVM rejects the dynamic relocations of an arm64 kernel.
	[ "$architecture" != arm64 ] || objcopy=aarch64-linux-gnu-objcopy
	private_apt apt-get download "linux-image-$1-dbg=$2"
	{ dpkg-deb --fsys-tarfile ./*.deb || true; } |
		tar -x --occurrence "$boot/System.map-$1" "$boot/vmlinux-$1"
	mv "$boot/System.map-$1" System.map
	"$objcopy" --strip-debug "$boot/vmlinux-$1" vmlinux
	rm -r usr ./*.deb
}

# Print a directory with Debian's Xen for arm64: boot/ has the binary, and usr/lib/debug/boot/ the rest.
# shellcheck disable=SC2034,SC2154 # debian.sh reads the suite, and common.sh sets the release.
foreign_xen() {
	local architecture=arm64 entry suite

	for entry in $XEN_SUITES; do
		[ "${entry%=*}" != "$xen_release" ] || suite=${entry#*=}
	done
	packages xen-symbols "xen-hypervisor-$xen_release-arm64"{,-dbg}
}

# foreign_kernel xen|META-PACKAGE [debug]: print a directory with vmlinuz, release, version and one
# module, dummy.ko; or with "debug", one with vmlinux and System.map.
foreign_kernel() {
	local architecture=arm64 dir

	[ "$1" != xen ] || { foreign_xen && return; }
	[[ $1 != *-powerpc64le ]] || architecture=ppc64el
	dir=$(cached "kernels/foreign-$1" "fetching $1" fetch_foreign_kernel "$1")
	[ "${2:-}" != debug ] || dir=$(cached "kernels/debug-$(cat "$dir/release")" "fetching the symbols of $1" \
		fetch_foreign_kernel_debug "$(cat "$dir/release")" "$(cat "$dir/version")")
	echo "$dir"
}
