/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All that reading files needs to know of an architecture.  Nothing here depends on the machine
 * that the tools run on, so any session and any file can be read anywhere.
 */
#ifndef XENOPROF_ARCH_ARCHITECTURE_H
#define XENOPROF_ARCH_ARCHITECTURE_H

#include "util/cursor.h"

struct address_window {
	uint64_t start, end;
};

static inline bool is_in_window(struct address_window window, uint64_t address)
{
	return address >= window.start && address < window.end;
}

struct linux_layout {
	struct address_window window; /* Where its image may lie, with or without KASLR. */
	uint64_t link_address; /* Of _text; 0 if that depends on the release or configuration. */
	uint64_t alignment; /* It moves only by multiples of this. */
	uint64_t stext_offset; /* From _text to _stext, in current releases. */

	/* The names that its system call entry may have, natively and in a PV guest; or NULL. */
	const char *const *syscall_entries, *const *pv_syscall_entries;
};

struct xen_layout {
	/* Empty if it is linked among the addresses of programs.  Then only @landmark tells. */
	struct address_window window;
	const char *landmark;
	uint64_t offset_mask; /* If not 0, its binary has only these bits of an address. */
};

struct plt_entry {
	size_t size; /* Never 0. */
	uint64_t slot; /* The GOT slot that it jumps through, or 0 if these bytes are no stub. */
};

enum operand_target { TARGET_NONE, TARGET_BRANCH, TARGET_DATA };

struct disassembler_settings {
	/* 0 for x86, which Zydis decodes.  Capstone decodes the rest. */
	size_t instruction_size;
	int capstone_arch, capstone_mode;
	bool follows_byte_order; /* If false, code is little-endian in any file. */

	/* The address that an instruction's last operand gives relative to the instruction. */
	enum operand_target (*find_target)(uint32_t instruction, uint64_t address,
					   uint64_t *target_ret);
};

struct architecture {
	const char *name, *big_endian_name; /* As uname has them.  The latter may be NULL. */
	const char *const *other_names; /* Other systems' names, and those of its 32-bit form. */
	unsigned int elf_machine, elf_machine_32; /* The latter may be EM_NONE. */
	const char *elf_format; /* As objdump has it. */

	/* A map does not state its machine, but kernels of no other have one of these symbols. */
	const char *const *landmarks;
	bool has_mapping_symbols; /* "$x" and "$d" mark where code and data begin. */

	uint64_t kernel_half; /* The lowest address of a 64-bit kernel. */
	struct linux_layout linux_image;
	struct xen_layout xen_image;

	/* Types of relocations. */
	unsigned int absolute_64, absolute_32, relative, indirect_function;
	/* Whether an operand counts from the end of its instruction.  NULL if none does. */
	bool (*counts_from_end)(unsigned int relocation);

	/* @entry_size is what the section claims.  NULL if stubs cannot be named. */
	struct plt_entry (*read_plt_entry)(struct cursor code, uint64_t address,
					   uint64_t entry_size);

	/* Where @function leads if it is a single jump, or else 0.  May be NULL. */
	uint64_t (*follow_jump)(struct cursor function, uint64_t address);

	struct disassembler_settings disassembler;
};

extern const struct architecture x86_64_architecture, arm64_architecture, ppc64_architecture;

/* The list ends with NULL. */
extern const struct architecture *const architectures[];

/* Each returns NULL if there is none.  @name is as uname has it, or NULL. */
const struct architecture *architecture_by_name(const char *name);
const struct architecture *architecture_by_machine(unsigned int elf_machine);

/* The architecture whose Linux may lie at @address, or else x86-64. */
const struct architecture *likely_architecture(uint64_t address);

/* Linux prefixes the symbols of some objects, as in "__pi_$x". */
bool is_mapping_symbol(const char *name);

/* The @bits bits of @word from bit @low on, as a signed number. */
static inline int64_t signed_field(uint32_t word, unsigned int low, unsigned int bits)
{
	return (int32_t)(word << (32 - low - bits)) >> (32 - bits);
}

#endif
