# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Debian's QEMU with our model of the performance counters and our fixes, and the lab's CPUs.

prepare_qemu_tree() {
	dpkg-source --no-copy -x "$1" tree
	cat "$top"/lab/qemu/patches/* | patch -d tree -p1
	cp "$top"/lab/qemu/*.[ch] tree/target/i386/tcg/sysemu/
	mkdir build
}

configure_qemu() (
	cd "$1/build"
	../tree/configure --target-list=x86_64-softmmu --without-default-features --enable-tcg \
		--enable-fdt=system --disable-debug-info --disable-install-blobs --disable-werror \
		--with-git-submodules=ignore --meson=meson
)

compile_qemu() {
	(
		flock 8
		[ -e "$1/build/build.ninja" ] || configure_qemu "$1"
		cp "$top"/lab/qemu/{*.c,pmu_internal.h} "$1/tree/target/i386/tcg/sysemu/"
		ninja -C "$1/build" -j"$(nproc)" qemu-system-x86_64
		cp "$1/build/qemu-system-x86_64" .
	) 8>"$1/build.lock"
}

# Print a directory with qemu-system-x86_64.
our_qemu() {
	local dsc base_key base

	make -s -C "$top" packages-lab >&2
	dsc=$(source_package qemu "$QEMU_SERIES")
	base_key=$(cat "$dsc" "$top"/lab/qemu/{patches/*,pmu.h} <(declare -f prepare_qemu_tree) | digest)
	base=$(cached "qemu/tree-$base_key" "unpacking and patching QEMU" prepare_qemu_tree "$dsc")
	cached "qemu/build-$base_key-$(cat "$top"/lab/qemu/*.[ch] | digest)" \
		"building QEMU (5 minutes, the first time)" compile_qemu "$base"
}

# cpu_model NAME[,PROPERTY...]: print QEMU's -cpu for it, or fail.
cpu_model() {
	# With SMAP a PV dom0 crashes under emulation, and with MONITOR Xen does.
	# With ERMS, memory is copied a byte at a time.  QEMU's SVM does not intercept XSETBV,
	# and its XSAVE ignores CR0.TS, so on AMD Xen would mix up vCPUs' vector registers.
	local intel=Skylake-Client,-smap,-erms,check=off amd=EPYC,-smap,-monitor,-xsave,check=off
	local name=${1%%,*} model

	case $name in
	plain) model=qemu64,+svm,+npt,+rdrand ;;
	intel) model=$intel,pmu-version=4 ;;
	intel-v[1-5]) model=$intel,pmu-version=${name#intel-v} ;;
	amd-legacy) model=qemu64,+svm,+npt,+rdrand,family=16,pmu-version=1 ;;
	amd) model=$amd,+npt,pmu-version=2 ;;
	amd-v2) model=$amd,+npt,pmu-version=3 ;;
	*) return 1 ;;
	esac
	echo "$model${1#"$name"}"
}

# debian_qemu x86|arm: print a directory with that package and its libraries.
debian_qemu() {
	local suite=$DEBIAN_QEMU_SUITE architecture=amd64

	programs "qemu-$1" "qemu-system-$1"
}

# emulator PACKAGE TARGET: set $command to it.  With the death signal, not even SIGKILL leaves a QEMU behind.
emulator() {
	local dir libraries

	command=(setpriv --pdeathsig KILL)
	if [ "$qemu" = ours ]; then
		dir=$(our_qemu)
		command+=("$dir/qemu-system-x86_64")
	else
		dir=$(debian_qemu "$1")
		libraries=$dir/usr/lib/x86_64-linux-gnu
		command+=("$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" "$dir/usr/bin/qemu-system-$2")
	fi
	command+=(-L /usr/share/qemu -L /usr/share/seabios -nodefaults -display none -no-reboot)
}

# A port of dom0's that ends in a file or pipe of the same name.
port() {
	command+=(-chardev "file,id=$1,path=$work/$1" -device "virtserialport,chardev=$1,nr=$2")
}

# Start $command with the machine, and what it boots.
qemu_machine() {
	emulator x86 x86_64
	command+=(-machine q35 -cpu "$(cpu_model "$cpu")")
	xen_args="console=com1 com1=115200 $xen_args"

	# A PVH dom0 reaches its ACPI tables and its devices only with an IOMMU.  Intel's
	# is the one that works, and it cannot share SVM's page tables.
	if $pvh_dom0; then
		xen_args="dom0=pvh iommu=no-sharept $xen_args"
		command+=(-device "intel-iommu,intremap=on")
		virtio=,iommu_platform=on,disable-legacy=on
	fi
	if [ "$xen" = none ]; then
		command+=(-kernel "$dom0_dir/boot.elf" -append "${dom0_args/hvc0/ttyS0}" -initrd "$work/initramfs")
	else
		command+=(-kernel "$xen_dir/xen" -append "dom0_mem=1536M,max:1536M dom0_max_vcpus=2 $xen_args"
			-initrd "$dom0_dir/boot.elf $dom0_args,$work/initramfs")
	fi
}

# Set $command, from the options of lab/run.
qemu_command() {
	local more virtio=

	read -ra more <<<"$qemu_args"
	qemu_machine
	if $icount; then
		command+=(-accel tcg -icount "shift=0,sleep=off")
	else
		command+=(-accel "tcg,thread=multi")
	fi
	[ -z "$disk" ] || command+=(-drive "file=$disk,format=raw,if=virtio,snapshot=on")
	command+=(-smp "$cpus" -m 4096)

	if $shell; then
		command+=(-serial mon:stdio)
	else
		command+=(-serial "file:$work/console")
	fi
	command+=(-device "virtio-serial-pci$virtio")
	port stdout 1
	port stderr 2
	port result 3
	command+=("${more[@]}")
}
