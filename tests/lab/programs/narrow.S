/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A 32-bit PVH kernel that turns paging on, and spins. */

#define NOTE_PHYS32_ENTRY 18

#define CR0_PAGING 0x80000000
#define CR4_LARGE_PAGES 0x10
#define LARGE_WRITABLE_PRESENT 0x83

	.section .note.Xen, "a", @note
	.balign 4
	.long 4, 4, NOTE_PHYS32_ENTRY
	.asciz "Xen"
	.long _start

	.text
	.globl _start
_start:
	mov $CR4_LARGE_PAGES, %eax
	mov %eax, %cr4
	mov $directory, %eax
	mov %eax, %cr3
	mov %cr0, %eax
	or $CR0_PAGING, %eax
	mov %eax, %cr0

	.type narrow_spin, @function
narrow_spin:
	jmp narrow_spin
	.size narrow_spin, . - narrow_spin

	.data
	.balign 4096
directory:
	.long LARGE_WRITABLE_PRESENT
	.fill 1023, 4, 0
