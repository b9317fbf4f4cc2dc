# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# All that differs in the lab for arm64.  It is sourced last, and replaces the functions for x86.

architecture=arm64 qemu=debian
LAB_KERNELS=${LAB_KERNELS//amd64/arm64}
export ARCH=arm64 XEN_TARGET_ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-
readonly ARM64_LIBRARIES=usr/lib/aarch64-linux-gnu

# shellcheck disable=SC2086 # A word for each package.
"$top/scripts/install-packages" $PACKAGES_ARM64 >&2

# Debian's vmlinuz is a plain Image.
unpack_bzimage() {
	cp "$1" "$2"
}

add_grub() {
	:
}

unpack_sysroot() {
	# shellcheck disable=SC2046 # A word for each package.
	unpack_all $(private_apt apt-get --simulate --no-install-recommends install "$@" |
		awk '$1 == "Inst" && $2 ~ /^z?lib|-dev$/ { print $2 }')
	ln -s usr/lib lib
}

# Print a directory with the headers and libraries that the tools need, of the Debian that has this Xen.
sysroot() {
	local suite wanted

	suite=$(xen_suite)
	[ "$suite" != bookworm ] || broken "the lab has no Xen $xen_release for arm64"
	mapfile -t wanted < <(grep -oE 'z?lib[^ ]*-dev' <<<"${PACKAGES_TOOLS/libglib2.0-dev/libgio-2.0-dev}")
	cached "sysroots/arm64-$(echo "$suite" "${wanted[@]}" | digest)" "fetching arm64's libraries" \
		unpack_sysroot "${wanted[@]}"
}

# copy_with_libraries FILE ROOT PATH DIRECTORY: its libraries are in what was unpacked into DIRECTORY.
copy_with_libraries() {
	local name

	install -D "$1" "$2$3"
	for name in $(readelf --dynamic "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p') libgcc_s.so.1; do
		[ -e "$2/$ARM64_LIBRARIES/$name" ] ||
			copy_with_libraries "$4/$ARM64_LIBRARIES/$name" "$2" "/$ARM64_LIBRARIES/$name" "$4"
	done
	mkdir -p "$2/lib"
	ln -sf "/$ARM64_LIBRARIES/ld-linux-aarch64.so.1" "$2/lib/"
}

copy_program() {
	local dir

	dir=$(sysroot)
	copy_with_libraries "$@" "$dir"
}

# Some of Xen's tools are only for x86.
copy_foreign_program() {
	[ ! -e "$1$2" ] || copy_with_libraries "$1$2" "$3" "$4" "$1"
}

# Print a directory with xenoprof.  A tree of links keeps its objects apart from this machine's.
tools_for_release() {
	local tree=$top/build/arm64 root command

	root=$(sysroot)
	mkdir -p "$tree"
	ln -sfn -t "$tree" ../../{Config.mk,Makefile,bench,linux-patches,tests,tools,xen}
	command=(env PKG_CONFIG_SYSROOT_DIR="$root" PKG_CONFIG_LIBDIR="$root/$ARM64_LIBRARIES/pkgconfig:$root/usr/share/pkgconfig"
		make -sk -C "$tree" CC="${CROSS_COMPILE}gcc --sysroot=$root -B$root/$ARM64_LIBRARIES" CFLAGS=-O1
		CPPFLAGS="-isystem $root/usr/include/aarch64-linux-gnu -isystem $root/usr/include"
		LDFLAGS="-L$root/$ARM64_LIBRARIES -Wl,-rpath-link,$root/$ARM64_LIBRARIES" build/bin/xenoprof)
	"${command[@]}" -q || step "building the tools for arm64" "${command[@]}" -j"$(nproc)"
	echo "$tree/build/bin"
}

# Guests get the same program as dom0, since a static one would need many more packages.
add_agent() {
	copy_program "$tools_dir/xenoprof" "$1" /bin/xenoprof
}

# cpu_model NAME: print QEMU's -cpu for it, or fail.
cpu_model() {
	case $1 in
	plain) echo cortex-a57 ;;
	no-pmu) echo cortex-a57,pmu=off ;;
	# Linux takes a KASLR slide from its random numbers.
	max) echo max,sve=off,sme=off,lpa2=off,pauth-impdef=on ;;
	*) return 1 ;;
	esac
}

qemu_machine() {
	emulator arm aarch64
	command+=(-machine "virt,virtualization=on,gic-version=3" -cpu "$(cpu_model "$cpu")"
		-kernel "$xen_dir/xen" -append "dom0_mem=1536M dom0_max_vcpus=2 console=dtuart $xen_args"
		-device "guest-loader,addr=0x60000000,kernel=$dom0_dir/boot.elf,bootargs=$dom0_args"
		-device "guest-loader,addr=0x68000000,initrd=$work/initramfs")
}
