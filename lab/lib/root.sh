# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# A fresh Debian for dom0, into which apt installs our packages as it would on a host.

install_root() {
	local dir release version package

	dir=$(kernel dom0)
	release=$(cat "$dir/release")
	version=$(cat "$dir/version")
	apt_sources | grep '^deb ' >sources.list
	for package in "$@"; do
		cp "$package" .
	done

	# The lab brings an initramfs, so making one is skipped.
	# shellcheck disable=SC2016 # mmdebstrap sets $1.
	mmdebstrap --variant=apt \
		--include="systemd-sysv udev xen-system-amd64 grub2-common grub-pc-bin" \
		--include="linux-image-$release=$version linux-headers-$release=$version" \
		--dpkgopt='path-exclude=/etc/kernel/postinst.d/initramfs-tools' \
		--dpkgopt='path-exclude=/lib/modules/*/kernel/drivers/[gmn]*/*' \
		--customize-hook="copy-in $(echo ./*.deb) /tmp" \
		--customize-hook='chroot "$1" sh -c "apt-get install -y /tmp/*.deb"' \
		--customize-hook="download /boot/xen-$XEN_SERIES~xenoprof.gz xen.gz" \
		"$DEBIAN_SUITE" root.tar sources.list

	mkdir root
	fakeroot sh -c 'tar -xf root.tar -C root && /sbin/mke2fs -q -t ext4 -d root root.img 3G'
	rm -rf root root.tar ./*.deb
}

# debian_root DEB...: print a directory with root.img, and the xen.gz that was installed in it.
debian_root() {
	local key packages

	mapfile -t packages < <(realpath "$@")
	key=$(cat "${packages[@]}" <(declare -f install_root) | digest)
	cached "roots/$key" "installing Debian and the packages (3 minutes)" install_root "${packages[@]}"
	find "$cache/roots" -mindepth 1 -maxdepth 1 ! -name "$key*" -exec rm -rf {} +
}
