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

# copy_foreign_program DIRECTORY FILE ROOT PATH: the same for FILE in what "programs" unpacked.
# That can be of another Debian than this, so it gets its own loader and libraries.
copy_foreign_program() {
	local from=$1 root=$3 home=/lib/${1##*/} path loader library

	path=$from/usr/lib/x86_64-linux-gnu:$from/lib/x86_64-linux-gnu
	loader=$(find "$from" -type f -name ld-linux-x86-64.so.2)
	# glibc loads libgcc_s by name when a thread ends.
	for library in "$loader" $(find "$from" -name libgcc_s.so.1) \
		$("$loader" --library-path "$path" --list "$from$2" | awk '$3 ~ /^\// { print $3 }'); do
		install -D -C -t "$root$home" "$library"
	done
	install -D "$from$2" "$root$4"
	patchelf --set-interpreter "$home/${loader##*/}" "$root$4"
	patchelf --force-rpath --set-rpath "$home" "$root$4"
}

pack() {
	(cd "$1" && find . | cpio -o -H newc -R 0:0 --quiet)
}

add_busybox() {
	local dir applet

	dir=$(packages busybox busybox-static)
	mkdir -p "$1"/{bin,dev,etc,in,proc,run,sys,tmp}
	cp "$dir"/bin/busybox "$1/bin/"
	dir=$(architecture=amd64 packages busybox busybox-static)
	for applet in $("$dir/bin/busybox" --list); do
		[ -e "$1/bin/$applet" ] || ln -s busybox "$1/bin/$applet"
	done
	printf 'root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n' >"$1/etc/passwd"
}

add_xen_tools() {
	local root=$1 dir lib=/usr/lib/xen-$xen_release/bin program

	dir=$(xen_tools)
	for program in xl xenstored xenconsoled xen-init-dom0 xen-hptool xen-livepatch xen-ucode xentrace; do
		copy_foreign_program "$dir" "$lib/$program" "$root" "/bin/$program"
	done
	copy_foreign_program "$dir" "$lib/libxl-save-helper" "$root" "$lib/libxl-save-helper"
	for program in xenstore-{read,write,ls,rm}; do
		copy_foreign_program "$dir" "/usr/bin/$program" "$root" "/bin/$program"
	done
	# For our own programs.
	[ "$architecture" != amd64 ] ||
		install -D "$(gcc -print-file-name=libgcc_s.so.1)" "$root/lib/x86_64-linux-gnu/libgcc_s.so.1"
	mkdir -p "$root"/{etc/xen,var/lib/xen,var/lib/xenstored,var/lock,var/log/xen/console}
	ln -s /run "$root/var/run"
	echo 'autoballoon="off"' >"$root/etc/xen/xl.conf"
}

add_agent() {
	install -D "$top/build/guest/xenoprof" "$1/bin/xenoprof"
}

# guest-start makes a boot image with these, for a kernel that is to unpack itself.
add_grub() {
	local dir

	dir=$(programs grub grub-common grub-xen-bin)
	copy_foreign_program "$dir" /usr/bin/grub-mkimage "$1" /bin/grub-mkimage
	mkdir -p "$1/usr/lib/grub"
	cp -r "$dir/usr/lib/grub/i386-xen_pvh" "$1/usr/lib/grub/"
}

# What a full HVM guest needs: a device model, and firmware.
add_hvm() {
	local suite dir

	suite=$(xen_suite)
	dir=$(programs qemu-xen qemu-system-xen)
	copy_foreign_program "$dir" /usr/libexec/xen-qemu-system-i386 "$1" /hvm/qemu
	dir=$(xen_tools)
	cp "$dir/usr/lib/xen-$xen_release/boot/hvmloader" /usr/share/seabios/bios-256k.bin \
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
	copy_modules dom0 dom0/backends xen-netback xen-blkback null_blk loop

	add_busybox guest
	cp -r "$top"/lab/guest/* guest/
	for name in 6.1 6.12; do
		dir=$(kernel $name)
		copy_modules $name "guest/frontends/$(cat "$dir/release")" xen-netfront xen-blkfront
	done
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
		xen_tools
	} | digest)
	dir=$(cached "initramfs/$xen_release-$key" "packing dom0's root" fill_base)
	# Another build may be removing the same old entries.
	find "$cache/initramfs" -ignore_readdir_race -mindepth 1 -maxdepth 1 -mmin +600 ! -name "*$key*" \
		-exec rm -rf {} +
	echo "$dir/base.cpio"
}
