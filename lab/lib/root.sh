# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Fresh Debian systems: as dom0, with our packages, and to build in.

# It uses this system's mirrors, and so its settings for them.
bootstrap() {
	apt-config dump --no-empty Acquire::{http,https,Check-Valid-Until,Check-Date} >apt.conf
	mmdebstrap --variant=apt --aptopt=apt.conf "$@"
}

make_image() {
	mkdir root
	fakeroot sh -c 'tar -xf root.tar -C root && /sbin/mke2fs -q -t ext4 -d root root.img 4G'
	rm -rf root root.tar
}

install_root() {
	local dir release version package

	dir=$(kernel dom0)
	release=$(cat "$dir/release")
	version=$(cat "$dir/version")
	{ suite=$SYSTEM_SUITE apt_sources && apt_sources; } | grep '^deb ' | sort -u >sources.list
	for package in "$@"; do
		cp "$package" .
	done

	# The lab brings an initramfs, so making one is skipped.
	# shellcheck disable=SC2016 # mmdebstrap sets $1.
	bootstrap \
		--include="systemd-sysv udev xen-system-amd64 grub2-common grub-pc-bin" \
		--include="linux-image-$release=$version linux-headers-$release=$version" \
		--dpkgopt='path-exclude=/etc/kernel/postinst.d/initramfs-tools' \
		--dpkgopt='path-exclude=/lib/modules/*/kernel/drivers/[gmn]*/*' \
		--customize-hook="copy-in $(echo ./*.deb) /tmp" \
		--customize-hook='chroot "$1" sh -c "apt-get install -y /tmp/*.deb"' \
		--customize-hook="download /boot/xen-$XEN_RELEASE~xenoprof.gz xen.gz" \
		"$SYSTEM_SUITE" root.tar sources.list
	rm ./*.deb
	make_image
}

# Each takes gigabytes, so older ones go.
keep_only_root() {
	find "$cache/roots" -mindepth 1 -maxdepth 1 -mmin +120 ! -name "$1*" -exec rm -rf {} +
}

# debian_root DEB...: print a directory with root.img, and the xen.gz that was installed in it.
debian_root() {
	local key packages

	mapfile -t packages < <(realpath "$@")
	key=$(cat "${packages[@]}" <(declare -f install_root) | digest)
	cached "roots/$key" "installing Debian and the packages (3 minutes)" install_root "${packages[@]}"
	keep_only_root "$key"
}

# The build runs outside the lab, where it is a hundred times as fast.
build_in_root() {
	apt_sources | grep '^deb ' >sources.list
	git -C "$1" archive --prefix=xenoprof/ HEAD >source.tar
	# shellcheck disable=SC2016 # mmdebstrap sets $1.
	bootstrap --include="systemd-sysv udev xen-system-amd64 make" \
		--customize-hook="tar-in source.tar /root" \
		--customize-hook='chroot "$1" env -i HOME=/root PATH=/usr/sbin:/usr/bin make -C /root/xenoprof deb' \
		--customize-hook='rm -r "$1"/root/.cache "$1"/root/xenoprof/build/obj' \
		--customize-hook="download /boot/xen-$xen_release-amd64.gz xen.gz" \
		"$suite" root.tar sources.list
	rm source.tar
	make_image
}

# fresh_root CHECKOUT: the same for the Debian of $xen_release with its own hypervisor, and with
# nothing of ours installed.  "make deb" has been run in /root/xenoprof.
fresh_root() {
	local suite key

	suite=$(xen_suite)
	key=$({ git -C "$1" rev-parse HEAD && echo "$suite" && declare -f build_in_root; } | digest)
	cached "roots/$key" "installing Debian, and building the packages in it (8 minutes)" build_in_root "$1"
	keep_only_root "$key"
}

build_driver_in_root() {
	apt_sources | grep -E "^deb .* $suite main" >sources.list
	# shellcheck disable=SC2016 # mmdebstrap sets $1.
	bootstrap --include="make linux-headers-cloud-amd64" \
		--customize-hook="sync-in $1 /root" \
		--customize-hook='chroot "$1" sh -c "make -C /lib/modules/*/build M=/root KCFLAGS=-Werror modules"' \
		--customize-hook="download /root/xenoprof.ko xenoprof.ko" "$suite" /dev/null sources.list
}

# other_driver NAME: print a directory with the xenoprof.ko for one of OTHER_KERNELS.  Its headers
# need the compiler and the C library of its own Debian.
other_driver() {
	local suite=$suite meta source

	look_up_kernel "$1"
	source=$(mktemp -d)
	"$top/linux-patches/assemble" module "$source/driver"
	cached "modules/$suite-$(find "$source" -type f | sort | xargs cat | digest)" \
		"building the driver in Debian $suite" build_driver_in_root "$source/driver"
	rm -r "$source"
}
