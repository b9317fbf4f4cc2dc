// SPDX-License-Identifier: GPL-2.0-or-later
#include <elf.h>

#include "arch/architecture.h"

#define JUMP 0xe9
#define JUMP_SIZE 5

/* With Intel's CET, "endbr64" and the prefix "bnd" come before the jump. */
static const uint8_t jump_through_slot[] = { 0xff, 0x25 },
		     landing_pad[] = { 0xf3, 0x0f, 0x1e, 0xfa }, bound_prefix[] = { 0xf2 };

static bool skip(struct cursor *c, const uint8_t *bytes, size_t size)
{
	return cursor_starts_with(*c, bytes, size) && cursor_bytes(c, size);
}

static struct plt_entry read_plt_entry(struct cursor code, uint64_t address, uint64_t entry_size)
{
	struct plt_entry entry = { .size = entry_size == 8 ? 8 : 16 };
	const uint8_t *start = code.next;

	skip(&code, landing_pad, sizeof(landing_pad));
	skip(&code, bound_prefix, sizeof(bound_prefix));
	if (skip(&code, jump_through_slot, sizeof(jump_through_slot))) {
		int32_t distance = cursor_uint(&code, 4);

		entry.slot = address + (code.next - start) + distance;
	}
	return entry;
}

static uint64_t follow_jump(struct cursor function, uint64_t address)
{
	if (cursor_left(&function) != JUMP_SIZE || cursor_uint(&function, 1) != JUMP)
		return 0;
	return address + JUMP_SIZE + (int32_t)cursor_uint(&function, 4);
}

static bool counts_from_end(unsigned int relocation)
{
	return relocation == R_X86_64_PC32 || relocation == R_X86_64_PLT32;
}

static const char *const other_names[] = { "amd64", "i386", "i486", "i586", "i686", NULL };
static const char *const landmarks[] = { "startup_64", "startup_32", "entry_SYSCALL_64", NULL };

/* Linux from 4.2 and before it, and FreeBSD without and with page-table isolation. */
static const char *const syscall_entries[] = { "entry_SYSCALL_64", "system_call", "fast_syscall",
					       "fast_syscall_pti", NULL };
static const char *const pv_syscall_entries[] = { "xen_entry_SYSCALL_64", "xen_syscall_target",
						  NULL };

const struct architecture x86_64_architecture = {
	.name = "x86_64",
	.other_names = other_names,
	.elf_machine = EM_X86_64,
	.elf_machine_32 = EM_386,
	.elf_format = "elf64-x86-64",
	.landmarks = landmarks,

	.kernel_half = 0xffff800000000000,
	.linux_image = {
		.window = { 0xffffffff80000000, 0xffffffffc0000000 },
		.link_address = 0xffffffff81000000,
		.alignment = 2 << 20,
		.syscall_entries = syscall_entries,
		.pv_syscall_entries = pv_syscall_entries,
	},
	/*
	 * Every release lies in one aligned GiB of this window.  A guest that is not PV may use
	 * what is around it.
	 */
	.xen_image = {
		.window = { 0xffff828000000000, 0xffff840000000000 },
		.offset_mask = (1 << 30) - 1,
	},

	.absolute_64 = R_X86_64_64,
	.absolute_32 = R_X86_64_32,
	.relative = R_X86_64_RELATIVE,
	.indirect_function = R_X86_64_IRELATIVE,
	.counts_from_end = counts_from_end,
	.read_plt_entry = read_plt_entry,
	.follow_jump = follow_jump,
};
