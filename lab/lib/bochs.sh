# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Bochs, which is far slower than QEMU but has VMX.  It boots from a CD, through GRUB.

make_boot_cd() {
	local cd=$work/cd dir modules

	dir=$(packages grub-pc grub-common grub-pc-bin)
	modules=$dir/usr/lib/grub/i386-pc
	mkdir "$cd"
	cp "$xen_dir/xen" "$dom0_dir/boot.elf" "$cd/"
	mv "$work/initramfs" "$cd/"
	printf '%s\n' "set gfxpayload=text" "multiboot /xen xen $xen_args" \
		"module /boot.elf linux $dom0_args" "module /initramfs" boot >"$work/grub.cfg"
	"$dir/usr/bin/grub-mkimage" -d "$modules" -O i386-pc-eltorito -p / -c "$work/grub.cfg" \
		-o "$cd/grub" biosdisk iso9660 multiboot boot
	xorrisofs -quiet -R -b grub -no-emul-boot -boot-load-size 4 -boot-info-table -o "$work/cd.iso" "$cd" 2>/dev/null
	rm -r "$cd"
}

# Set $command.  The clock counts instructions, and skips what is idle.
bochs_command() {
	local xen_args="console=com1 com1=115200 $xen_args"
	make -s -C "$top" packages-bochs

	# A triple fault ends in the debugger, which is told to quit.
	xen_args="dom0_mem=1024M,max:1024M dom0_max_vcpus=1 reboot=triple $xen_args"
	printf '%s\n' continue quit >"$work/debugger"
	make_boot_cd
	cat >"$work/bochsrc" <<END
cpu: model=corei7_haswell_4770, ips=200000000, reset_on_triple_fault=0, ignore_bad_msrs=1
memory: guest=2048, host=2048
clock: sync=none
ata0-master: type=cdrom, path=$work/cd.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=$work/console
com2: enabled=1, mode=file, dev=$work/result
display_library: term
sound: driver=dummy
speaker: enabled=0
log: /dev/null
panic: action=fatal
END
	# Its display is a pseudo-terminal, which stops it when it is full.
	cat >"$work/start" <<END
(sleep 5 && cat "\$(grep -aom 1 '/dev/pts/[0-9]*' $work/log)") >/dev/null 2>&1 &
TERM=vt100 exec stdbuf -oL bochs -q -f $work/bochsrc -rc $work/debugger >$work/log 2>&1
END
	command=(setpriv --pdeathsig KILL sh "$work/start")
}
