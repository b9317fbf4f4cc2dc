// SPDX-License-Identifier: GPL-2.0-or-later
/* The linker scatters the stubs of calls through .text, so there is no PLT to read. */
#include <capstone/capstone.h>
#include <elf.h>

#include "arch/architecture.h"

#define WORD 4

#define OPCODE_BC 16
#define OPCODE_B 18
#define IS_ABSOLUTE 2

static enum operand_target find_target(uint32_t word, uint64_t address, uint64_t *target_ret)
{
	unsigned int opcode = word >> 26;

	if (opcode != OPCODE_B && opcode != OPCODE_BC)
		return TARGET_NONE;
	*target_ret = (word & IS_ABSOLUTE ? 0 : address) +
		      signed_field(word, 2, opcode == OPCODE_B ? 24 : 14) * WORD;
	return TARGET_BRANCH;
}

static const char *const other_names[] = { "ppc64el", NULL };
static const char *const landmarks[] = { "__start_interrupts", "system_call_common", NULL };

const struct architecture ppc64_architecture = {
	.name = "ppc64le",
	.big_endian_name = "ppc64",
	.other_names = other_names,
	.elf_machine = EM_PPC64,
	.elf_format = "elf64-powerpcle",
	.landmarks = landmarks,

	.kernel_half = 0xc000000000000000,
	/* A relocatable kernel, such as kdump's, runs where it was loaded. */
	.linux_image = {
		.window = { 0xc000000000000000, 0xc008000000000000 },
		.link_address = 0xc000000000000000,
		.alignment = 16 << 10,
	},

	.absolute_64 = R_PPC64_ADDR64,
	.absolute_32 = R_PPC64_ADDR32,
	.relative = R_PPC64_RELATIVE,
	.indirect_function = R_PPC64_IRELATIVE,
	.disassembler = { WORD, CS_ARCH_PPC, CS_MODE_64, .follows_byte_order = true, .find_target = find_target },
};
