# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# A KVM host, with two guests that unpack and move their own kernels.
perf() {
	/in/perf/run "$@"
}

# boot KERNEL NAME WORK: the guest tells where its kernel lies, and then works.
boot() {
	root=/tmp/root-$1
	mkdir -p "$root/bin" "$root/proc" "$root/dev"
	cp /bin/busybox "/in/$1/split.ko" "$root/bin"
	cat >"$root/init" <<END
#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t devtmpfs dev /dev
grep -m 2 ' _s*text\$' /proc/kallsyms
echo ready
$3
END
	chmod +x "$root/init"
	(cd "$root" && find . | cpio -o -H newc) >"$root.cpio"
	LD_LIBRARY_PATH=/in/qemu /in/qemu/qemu-system-x86_64 -L /in/qemu -nodefaults -display none \
		-accel kvm -cpu qemu64 -m 256 -no-reboot -name "$2" -serial "file:console-$1" \
		-kernel "/kernels/$1/vmlinuz" -initrd "$root.cpio" \
		-append "console=ttyS0 quiet cryptomgr.notests panic=-1 no_timer_check" &
	echo $! >"pid-$1"
}

load-modules /in/kvm
boot 6.1 web,process=web,debug-threads=on 'insmod /bin/split.ko; dd if=/dev/zero of=/dev/null bs=1'
boot 6.12 batch 'dd if=/dev/urandom of=/dev/null bs=4k'
for kernel in 6.1 6.12; do
	until grep -qs ready console-$kernel; do
		kill -0 "$(cat pid-$kernel)"
		sleep 1
	done
	mkdir -p "/tmp/guests/$(cat pid-$kernel)/proc"
	grep text console-$kernel | tr -d '\r' >"/tmp/guests/$(cat pid-$kernel)/proc/kallsyms"
done
sleep 2

perf kvm --host --guest record -a -g -e cycles -F 499 -o plain.data -- sleep 6
perf kvm --host --guest --guestmount /tmp/guests record -a -e cycles -c 4000000 -o mounted.data -- sleep 2
kill "$(cat pid-6.1)" "$(cat pid-6.12)"
cat /proc/kallsyms >kallsyms
