# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Debian's own programs, for guests to run.

# One unpacking, so that the debug files are of the same versions.
gather_programs() {
	local python

	python=$(private_apt apt-cache depends python3-minimal | grep -om 1 'python3\.[0-9]*')
	mkdir root debug
	(cd root && unpack_with_libraries "$python-minimal" perl-base xz-utils openssl gojq &&
		unpack_all libc6-dbg "$python-dbg")
	mv root/usr/lib/debug/.build-id debug/
	rm -rf root/usr/{lib/debug,share/{doc,man,locale}} root/usr/bin/python3*d*
	ln -s "$python" root/usr/bin/python3
	for dir in lib lib64; do
		[ -e root/$dir ] || ln -s usr/$dir root/$dir
	done
	mkdir -p root/dev
	cp -r "$top/lab/work" root/
	/sbin/mke2fs -q -t ext4 -b 4096 -d root root.img 256M
}

# Print a directory with their root, the same as root.img, and debug files for libc and Python.
debian_programs() {
	cached "programs/debian-$suite-$(cat "$top"/lab/{work/*,lib/programs.sh} | digest)" \
		"fetching Debian's programs" gather_programs
}
