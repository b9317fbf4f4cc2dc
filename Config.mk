# SPDX-License-Identifier: GPL-2.0-or-later
# Settings.  Override any of them on make's command line or in the environment.

VERSION := 0.1.0

PREFIX ?= /usr/local

CFLAGS ?= -O2 -g
SANITIZED_CC ?= clang
SANITIZE ?= -fsanitize=address,undefined -fno-sanitize-recover=all

# Downloads and upstream builds, shared by all checkouts.  Safe to delete.
XENOPROF_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/xenoprof

# The Xen that the overlay is written for, and the Debian that packages it.
XEN_SERIES ?= 4.17
DEBIAN_SUITE ?= bookworm
QEMU_SERIES ?= 7.2

# Whether "make xen" turns on Xen's assertions.  The lab always does.
XEN_DEBUG ?= n

# A source tree of your own for "make xen", in the place of Debian's.
XEN_SRC ?=

# The version of a Xen to build though a newer one is known, and so without its security fixes.
XEN_OLDER ?=

# The lab's kernels, as NAME=META-PACKAGE.
LAB_KERNELS ?= dom0=linux-image-amd64 \
	6.1=linux-image-cloud-amd64 \
	6.12=linux-image-6.12-cloud-amd64

# Kernels of other Debian releases, whose symbols the tests decode: NAME=SUITE/META-PACKAGE.
OTHER_KERNELS ?= 5.10=bullseye/linux-image-cloud-amd64 \
	7=sid/linux-image-cloud-amd64

# Debian packages that make installs when they are missing.
PACKAGES_REPORTS := gcc libc6-dev pkg-config libarchive-dev libdw-dev libelf-dev libglib2.0-dev \
	libiberty-dev libjansson-dev libpfm4-dev libpopt-dev libzstd-dev libzycore-dev libzydis-dev \
	zlib1g-dev
PACKAGES_TOOLS := $(PACKAGES_REPORTS) libacl1-dev libbz2-dev liblz4-dev liblzma-dev \
	libmicrohttpd-dev libncurses-dev libxen-dev
PACKAGES_DEB := debhelper dh-dkms
PACKAGES_INSTALL := scdoc
PACKAGES_XEN := gcc libc6-dev bison dpkg-dev flex patch python3 xz-utils
PACKAGES_QEMU := libfdt-dev libglib2.0-dev libpixman-1-dev meson ninja-build qemu-system-data seabios \
	zlib1g-dev
PACKAGES_LAB := $(PACKAGES_TOOLS) $(PACKAGES_XEN) $(PACKAGES_QEMU) cpio kmod libdevmapper1.02.1 \
	libefiboot1 libmnl0 libyajl2 lz4 zstd
PACKAGES_BOCHS := bochs bochs-term bochsbios vgabios xorriso
PACKAGES_HVM := qemu-system-xen
PACKAGES_CHECK := $(PACKAGES_LAB) $(PACKAGES_INSTALL) bc bzip2 chromium \
	chromium-driver clang clang-format cppcheck dwz flake8 g++ gdb golang-go lld llvm \
	libclang-rt-dev libcriterion-dev \
	libdebuginfod1 libdevel-nytprof-perl linux-perf lzop mandoc mypy python3-pytest \
	python3-pytest-xdist python3-selenium shellcheck spin tmux tzdata
PACKAGES_FULL := checkpolicy e2fsprogs fakeroot git lintian m4 mmdebstrap
