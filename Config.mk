# SPDX-License-Identifier: GPL-2.0-or-later
# Settings.  Override any of them on make's command line or in the environment.

VERSION := 0.1.0

PREFIX ?= /usr/local

CFLAGS ?= -O2 -g
SANITIZED_CC ?= clang
SANITIZE ?= -fsanitize=address,undefined -fno-sanitize-recover=all

# Downloads and upstream builds, shared by all checkouts.  Safe to delete.
XENOPROF_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/xenoprof

# Debian's releases of Xen, as RELEASE=SUITE.  Others are built from a tree of your own.
XEN_SUITES ?= 4.17=bookworm 4.20=trixie

# The Xen that "make xen", "livepatch", "portable" and "deb" are for: this system's own.
SYSTEM_SUITE := $(shell . /etc/os-release && echo $$VERSION_CODENAME)
XEN_RELEASE ?= $(patsubst %=$(SYSTEM_SUITE),%,$(filter %=$(SYSTEM_SUITE),$(XEN_SUITES)))

# The lab's Xen, and the Debian of its QEMU and kernels, whichever this system is.
LAB_RELEASE ?= 4.20
LAB_ARCH ?= x86_64
LAB_SUITE ?= bookworm
QEMU_SERIES ?= 7.2

# The Debian whose QEMU "lab/run --qemu debian" runs as it comes.
DEBIAN_QEMU_SUITE ?= trixie

# Whether "make xen" turns on Xen's assertions.  The lab always does.
XEN_DEBUG ?= n

# A source tree of your own for "make xen", "livepatch" and "portable", in the place of Debian's.
XEN_SRC ?=

# With that, for "make livepatch": the xen-syms of the very hypervisor, and its configuration.
XEN_SYMS ?= $(XEN_SRC)/xen/xen-syms
XEN_CONFIG ?= $(XEN_SRC)/xen/.config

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
PACKAGES_REPORTS := gcc libc6-dev pkg-config libarchive-dev libcapstone-dev libdw-dev libelf-dev \
	libglib2.0-dev libiberty-dev libjansson-dev libpfm4-dev libpopt-dev libzstd-dev libzycore-dev \
	libzydis-dev zlib1g-dev
PACKAGES_TOOLS := $(PACKAGES_REPORTS) libacl1-dev libbz2-dev liblz4-dev liblzma-dev \
	libmicrohttpd-dev libncurses-dev libxen-dev
PACKAGES_DEB := debhelper dh-dkms
PACKAGES_INSTALL := scdoc
PACKAGES_XEN := gcc libc6-dev bison dpkg-dev flex patch python3 xz-utils
PACKAGES_LIVEPATCH := $(PACKAGES_XEN) pahole
PACKAGES_QEMU := libfdt-dev libglib2.0-dev libpixman-1-dev meson ninja-build qemu-system-data seabios \
	zlib1g-dev
PACKAGES_LAB := $(PACKAGES_TOOLS) $(PACKAGES_LIVEPATCH) $(PACKAGES_QEMU) cpio gcc-12 kmod lz4 \
	patchelf zstd
PACKAGES_ARM64 := gcc-aarch64-linux-gnu gcc-12-aarch64-linux-gnu libc6-dev-arm64-cross
PACKAGES_BOCHS := bochs bochs-term bochsbios vgabios xorriso
PACKAGES_CHECK := $(PACKAGES_LAB) $(PACKAGES_INSTALL) bc bzip2 chromium \
	chromium-driver clang clang-format cppcheck dwz firefox-esr flake8 g++ gdb golang-go lld llvm \
	binutils-aarch64-linux-gnu gcc-aarch64-linux-gnu libc6-dev-arm64-cross libclang-rt-dev libcriterion-dev \
	libdebuginfod1 libdevel-nytprof-perl linux-perf lzop mandoc mypy python3-pytest \
	python3-pytest-xdist python3-selenium shellcheck spin tmux tzdata
PACKAGES_FULL := checkpolicy e2fsprogs fakeroot git lintian m4 mmdebstrap

# For the scripts.
EXPORTED := XENOPROF_CACHE XEN_SUITES XEN_RELEASE XEN_OLDER SYSTEM_SUITE LAB_RELEASE LAB_SUITE \
	QEMU_SERIES DEBIAN_QEMU_SUITE LAB_KERNELS OTHER_KERNELS LAB_ARCH PACKAGES_ARM64 PACKAGES_LIVEPATCH PACKAGES_TOOLS

.PHONY: print-config
print-config:
	@$(foreach name,$(EXPORTED),echo "$(name)='$($(name))'";)
