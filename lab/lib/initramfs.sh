# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The root file systems of dom0 and the guests.

# copy_program FILE ROOT PATH: with the libraries that it needs.
copy_program() {
	local library

	install -D "$1" "$2$3"
	for library in $(ldd "$1" | grep -o '/[^ ]*'); do
		[ -e "$2$library" ] || install -D "$library" "$2$library"
	done
}

pack() {
	(cd "$1" && find . | cpio -o -H newc -R 0:0 --quiet)
}

add_busybox() {
	local dir applet

	dir=$(packages busybox busybox-static)
	mkdir -p "$1"/{bin,dev,etc,in,proc,run,sys,tmp}
	cp "$dir"/bin/busybox "$1/bin/"
	for applet in $("$1/bin/busybox" --list); do
		[ -e "$1/bin/$applet" ] || ln -s busybox "$1/bin/$applet"
	done
	printf 'root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n' >"$1/etc/passwd"
}

add_xen_tools() {
	local root=$1 dir lib=/usr/lib/xen-$XEN_SERIES/bin program

	dir=$(packages xen-tools "xen-utils-$XEN_SERIES" xenstore-utils)
	for program in xl xenstored xenconsoled xen-init-dom0 xen-hptool xen-ucode; do
		copy_program "$dir$lib/$program" "$root" "/bin/$program"
	done
	copy_program "$dir$lib/libxl-save-helper" "$root" "$lib/libxl-save-helper"
	for program in "$dir"/usr/bin/xenstore-{read,write,ls}; do
		copy_program "$program" "$root" "/bin/${program##*/}"
	done
	# glibc loads this by name when a thread ends.
	install -D "$(gcc -print-file-name=libgcc_s.so.1)" "$root/lib/x86_64-linux-gnu/libgcc_s.so.1"
	mkdir -p "$root"/{etc/xen,var/lib/xen,var/lib/xenstored,var/lock,var/log/xen/console}
	ln -s /run "$root/var/run"
	echo 'autoballoon="off"' >"$root/etc/xen/xl.conf"
}

# guest-start makes a boot image with these, for a kernel that is to unpack itself.
add_grub() {
	local dir

	dir=$(packages grub grub-common grub-xen-bin)
	copy_program "$dir/usr/bin/grub-mkimage" "$1" /bin/grub-mkimage
	mkdir -p "$1/usr/lib/grub"
	cp -r "$dir/usr/lib/grub/i386-xen_pvh" "$1/usr/lib/grub/"
}

# What a full HVM guest needs: a device model, and firmware.
add_hvm() {
	local dir

	make -s -C "$top" packages-hvm
	dir=$(packages xen-tools "xen-utils-$XEN_SERIES" xenstore-utils)
	copy_program /usr/libexec/xen-qemu-system-i386 "$1" /hvm/qemu
	cp "$dir/usr/lib/xen-$XEN_SERIES/boot/hvmloader" /usr/share/seabios/bios-256k.bin \
		/usr/share/qemu/{kvmvapic,linuxboot,linuxboot_dma}.bin "$1/hvm/"
	install -D -t "$1/hvm/keymaps" /usr/share/qemu/keymaps/en-us
}

fill_base() {
	local entry name dir

	add_busybox dom0
	add_xen_tools dom0
	add_grub dom0
	cp -r "$top"/lab/dom0/* dom0/
	copy_modules dom0 dom0 xen-evtchn xen-gntdev xen-privcmd xenfs virtio_pci virtio_console
	copy_modules dom0 dom0/disk virtio_blk crc32c_generic ext4

	add_busybox guest
	cp -r "$top"/lab/guest/* guest/
	mkdir dom0/kernels
	pack guest >dom0/kernels/initramfs

	for entry in $LAB_KERNELS; do
		name=${entry%%=*}
		dir=$(kernel "$name")
		install -D -t "dom0/kernels/$name" "$dir/vmlinuz" "$dir/release"
		[ "$name" = dom0 ] || cp "$dir/boot.elf" "dom0/kernels/$name/"
	done

	pack dom0 >base.cpio
	rm -r dom0 guest
}

# Print the path of the part of dom0's root that seldom changes.
base_initramfs() {
	local entry key dir

	key=$({
		for entry in $LAB_KERNELS; do
			dir=$(kernel "${entry%%=*}")
			cat "$dir/version"
		done
		find "$top"/lab/{dom0,guest,lib} -type f | sort | xargs cat
		dpkg-query -W libc6 "libxenmisc$XEN_SERIES"
	} | digest)
	dir=$(cached "initramfs/$key" "packing dom0's root" fill_base)
	find "$cache/initramfs" -mindepth 1 -maxdepth 1 -mmin +600 ! -name "$key*" -exec rm -r {} +
	echo "$dir/base.cpio"
}
