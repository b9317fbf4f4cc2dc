// SPDX-License-Identifier: GPL-2.0-or-later
#include <capstone/capstone.h>
#include <elf.h>

#include "arch/architecture.h"

#define WORD 4

#define NOP 0xd503201f
#define BTI_C 0xd503245f
#define AUTIA1716 0xd503219f
#define BR_X17 0xd61f0220

/* The offset in ADR and ADRP, whose two lowest bits lie apart. */
static int64_t split_offset(uint32_t word)
{
	return signed_field(word, 5, 19) * 4 + (word >> 29 & 3);
}

static enum operand_target find_target(uint32_t word, uint64_t address, uint64_t *target_ret)
{
	enum operand_target kind = TARGET_BRANCH;
	int64_t offset = signed_field(word, 5, 19) * WORD;

	if ((word & 0x7c000000) == 0x14000000) { /* B, BL */
		offset = signed_field(word, 0, 26) * WORD;
	} else if ((word & 0x7e000000) == 0x36000000) { /* TBZ, TBNZ */
		offset = signed_field(word, 5, 14) * WORD;
	} else if ((word & 0x9f000000) == 0x10000000) { /* ADR */
		offset = split_offset(word);
		kind = TARGET_DATA;
	} else if ((word & 0x3b000000) == 0x18000000) { /* A load of a literal */
		kind = TARGET_DATA;
	} else if ((word & 0xff000000) != 0x54000000 && /* B.cond */
		   (word & 0x7e000000) != 0x34000000) { /* CBZ, CBNZ */
		return TARGET_NONE;
	}
	*target_ret = address + offset;
	return kind;
}

static bool skip(struct cursor *code, uint32_t word)
{
	return cursor_uint_at(*code, 0, WORD) == word && cursor_bytes(code, WORD);
}

/* "adrp x16; ldr x17, [x16, #offset]; add x16; br x17", to which branch protection adds. */
static struct plt_entry read_plt_entry(struct cursor code, uint64_t address,
				       uint64_t entry_size G_GNUC_UNUSED)
{
	const uint8_t *start = code.next;
	uint64_t page = (address + (skip(&code, BTI_C) ? WORD : 0)) & ~0xfffULL;
	uint32_t adrp = cursor_uint(&code, WORD), load = cursor_uint(&code, WORD);

	cursor_bytes(&code, WORD);
	skip(&code, AUTIA1716);
	if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211 ||
	    !skip(&code, BR_X17))
		return (struct plt_entry){ .size = WORD };
	skip(&code, NOP);
	return (struct plt_entry){ code.next - start,
				   page + split_offset(adrp) * 4096 + (load >> 10 & 0xfff) * 8 };
}

static uint64_t follow_jump(struct cursor function, uint64_t address)
{
	uint32_t word = cursor_left(&function) == WORD ? cursor_uint(&function, WORD) : 0;

	return (word & 0xfc000000) == 0x14000000 ? address + signed_field(word, 0, 26) * WORD : 0;
}

static const char *const other_names[] = { "arm64", NULL };
static const char *const landmarks[] = { "__primary_switched", "__cpu_setup", "hyp_traps_vector",
					 NULL };

const struct architecture arm64_architecture = {
	.name = "aarch64",
	.big_endian_name = "aarch64_be",
	.other_names = other_names,
	.elf_machine = EM_AARCH64,
	.elf_format = "elf64-littleaarch64",
	.landmarks = landmarks,
	.has_mapping_symbols = true,

	.kernel_half = 0xffff000000000000,
	/* KASLR moves it by multiples of 2 MiB, and keeps the offset at which EFI loaded it. */
	.linux_image = {
		.window = { 0xffff000000000000, 0xffffffff00000000 },
		.alignment = 64 << 10,
		.stext_offset = 64 << 10,
	},
	.xen_image = { .landmark = "hyp_traps_vector" },

	.absolute_64 = R_AARCH64_ABS64,
	.absolute_32 = R_AARCH64_ABS32,
	.relative = R_AARCH64_RELATIVE,
	.indirect_function = R_AARCH64_IRELATIVE,
	.read_plt_entry = read_plt_entry,
	.follow_jump = follow_jump,
	.disassembler = { WORD, CS_ARCH_ARM64, CS_MODE_ARM, .find_target = find_target },
};
