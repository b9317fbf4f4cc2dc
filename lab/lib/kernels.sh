# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Debian's kernels, by their names in LAB_KERNELS and OTHER_KERNELS.

read_u32() {
	od -An -tu4 -j "$2" -N4 "$1" | tr -d ' '
}

# The emulated CPU would take most of a minute over this.
unpack_bzimage() {
	local start size tool

	start=$((($(read_u32 "$1" $((0x1f1))) % 256 + 1) * 512 + $(read_u32 "$1" $((0x248)))))
	size=$(($(read_u32 "$1" $((0x24c))) - 4))
	dd if="$1" of=payload iflag=skip_bytes,count_bytes skip=$start count=$size bs=1M status=none
	for tool in xz zstd lz4; do
		if $tool -dc <payload >"$2" 2>/dev/null; then
			rm payload
			return
		fi
	done
	echo "$1 has a compression that the lab does not know" >&2
	return 1
}

fetch_kernel() {
	local meta=$1 version package

	for version in $(versions show "$meta"); do
		package=$(private_apt apt-cache show "$meta=$version" |
			sed -n 's/^Depends: .*\(linux-image-[^ ,]*\).*/\1/p' | sed -n 1p)
		if unpack "$package=$version" root; then
			# Newer releases keep the image itself in a package of its own.
			[ -d root/boot ] || unpack "${package/image/binary}=$version" root
			echo "${package#linux-image-}" >release
			echo "$version" >version
			find root -type f -name 'vmlinuz*' -exec cp {} vmlinuz \;
			unpack_bzimage vmlinuz boot.elf
			[ "$suite" != "$LAB_SUITE" ] || depmod -b root "$(cat release)"
			return
		fi
	done
	return 1
}

# Set $suite and $meta for kernel NAME.
look_up_kernel() {
	local entry

	for entry in $LAB_KERNELS $OTHER_KERNELS; do
		if [ "${entry%%=*}" = "$1" ]; then
			meta=${entry#*=}
			[[ $meta != */* ]] || suite=${meta%/*}
			return
		fi
	done
	broken "no kernel $1 in LAB_KERNELS or OTHER_KERNELS"
}

# kernel NAME: print a directory with vmlinuz, boot.elf (the same, unpacked),
# release, version and root/lib/modules.
kernel() {
	local suite=$suite meta

	look_up_kernel "$1"
	cached "kernels/$meta" "fetching kernel $1" fetch_kernel "${meta#*/}"
}

fetch_kernel_debug() {
	unpack "linux-image-$1-dbg=$2" root '*/vmlinux*' '*/System.map*'
	find root -type f -name 'vmlinux*' -size +50M -exec mv {} vmlinux-dwarf \;
	find root -type f -name 'System.map*' -exec mv {} System.map \;
	objcopy --strip-debug vmlinux-dwarf vmlinux
	rm -r root
}

# kernel_debug NAME: print a directory with vmlinux, vmlinux-dwarf and System.map.
kernel_debug() {
	local suite=$suite meta dir release version

	look_up_kernel "$1"
	dir=$(kernel "$1")
	release=$(cat "$dir/release")
	version=$(cat "$dir/version")
	cached "kernels/debug-$release" "fetching the symbols of kernel $1 (300 MB)" \
		fetch_kernel_debug "$release" "$version"
}

fetch_kernel_headers() {
	local package=linux-headers-$1 version=$2 dependency

	unpack "$package=$version" .
	for dependency in $(private_apt apt-cache show "$package=$version" | sed -n 's/^Depends: //p' |
		grep -oE 'linux-(headers|kbuild)-[^ ,]*'); do
		# The programs of linux-kbuild run on this machine.
		architecture=amd64 unpack "$dependency=$version" .
	done
	ln -s "usr/src/$package" arch
	ln -s usr/src/linux-headers-*-common common
}

# build_module NAME SOURCE-DIRECTORY: print a directory with the .ko files.
build_module() {
	local dir release headers

	dir=$(kernel "$1")
	release=$(cat "$dir/release")
	headers=$(cached "kernels/headers-$release" "fetching the headers of kernel $1" \
		fetch_kernel_headers "$release" "$(cat "$dir/version")")
	cached "modules/$release-$(find "$2" -type f | sort | xargs cat | digest)" "building ${2##*/} for kernel $1" \
		compile_module "$headers" "$release" "$2"
}

# Debian's own wrapper Makefile names /usr/src, where nothing is installed.
compile_module() {
	cp -r "$3"/* .
	make -C "$1/arch/" -f "$(realpath "$1/common")/Makefile" M="$PWD" KERNELRELEASE="$2" \
		CONFIG_DEBUG_INFO_BTF_MODULES= modules
}

compile_in_tree() {
	local patch
	unpack "linux-source-$1" package
	mkdir tree
	tar -xf package/usr/src/linux-source-*.tar.xz -C tree --strip-components=1
	"$top/linux-patches/assemble" series patches
	for patch in patches/*.patch; do
		patch -d tree -p1 --fuzz=0 <"$patch"
	done
	make -C tree tinyconfig
	cat "$top/lab/guest.config" >>tree/.config
	make -C tree olddefconfig
	grep -x CONFIG_XEN_PROFILER=y tree/.config
	make -C tree -j"$(nproc)" vmlinux
	strip -o boot.elf tree/vmlinux
	mkdir scripts
	cp tree/scripts/{checkpatch.pl,spelling.txt,const_structs.checkpatch} scripts/
	rm -r package tree
}

# kernel_in_tree SERIES: print a directory with the boot.elf of a small kernel that has the driver.
kernel_in_tree() {
	local key
	key=$(find "$top"/{linux-patches,lab/guest.config,xen/include} -type f | sort | xargs cat | digest)
	cached "kernels/in-tree-$1-$key" "building Linux $1 with the driver (5 minutes)" compile_in_tree "$1"
}

# add_driver NAME ROOT: our driver for that kernel, where modprobe finds it.
add_driver() {
	local source dir target
	source=$(mktemp -d)
	"$top/linux-patches/assemble" module "$source/driver"
	dir=$(build_module "$1" "$source/driver")
	rm -r "$source"
	target=$2/lib/modules/$(cat "$(kernel "$1")/release")
	mkdir -p "$target"
	"${CROSS_COMPILE:-}objcopy" --strip-debug "$dir/xenoprof.ko" "$target/xenoprof.ko"
	echo xenoprof.ko: >"$target/modules.dep"
}

# copy_modules NAME ROOT MODULE...: with what they need, and a list in load order.
copy_modules() {
	local dir root=$2 module file

	dir=$(kernel "$1")
	shift 2
	mkdir -p "$root/lib/modules"
	for module; do
		modprobe -d "$dir/root" -S "$(cat "$dir/release")" -C /dev/null --show-depends "$module"
	done | awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r file; do
		module=$(basename "$file" .xz)
		xz -dcf "$file" >"$root/lib/modules/$module"
		echo "$module"
	done >"$root/lib/modules/order"
}
