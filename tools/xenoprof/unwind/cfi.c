// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

#include "unwind/rules.h"

#define REGISTER_BP 6
#define REGISTER_SP 7
#define PLT_EXPRESSION_LENGTH 9

/* A large program's would take long, and much of a guest's allowance. */
#define MAX_PROGRAM_RULES (MAX_RULES / 4)

static bool convert_cfa(Dwarf_Frame *frame, struct unwind_rule *rule)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) || !count)
		return false;

	if (count == 1 && ops->atom == DW_OP_bregx) {
		rule->cfa_base = ops->number == REGISTER_BP ? CFA_BP : CFA_SP;
		rule->cfa_offset = ops->number2;
		return ops->number == REGISTER_BP || ops->number == REGISTER_SP;
	}
	rule->cfa_offset = ops->number;
	/* A function that realigns its stack. */
	if (count == 2 && ops->atom == DW_OP_breg6 && ops[1].atom == DW_OP_deref)
		rule->cfa_base = CFA_AT_BP_OFFSET;
	else if (count == PLT_EXPRESSION_LENGTH && ops->atom == DW_OP_breg7)
		rule->cfa_base = CFA_PLT;
	return rule->cfa_base != CFA_SP;
}

static void convert_bp(Dwarf_Frame *frame, struct unwind_rule *rule)
{
	Dwarf_Op room[3], *ops;
	const Dwarf_Op *last;
	size_t count;

	if (dwarf_frame_register(frame, REGISTER_BP, room, &ops, &count) || !count)
		return;
	last = &ops[count - 1];
	if (last->atom == DW_OP_plus_uconst || last->atom == DW_OP_breg6) {
		rule->bp_place = last->atom == DW_OP_breg6 ? BP_BY_BP : BP_BY_CFA;
		rule->bp_offset = last->number;
	}
}

static struct unwind_rule convert(Dwarf_Frame *frame, Dwarf_Addr *end_ret)
{
	struct unwind_rule rule = { .kind = RULE_CALL };
	Dwarf_Op room[3], *ops;
	bool is_signal;
	size_t count;
	int return_register = dwarf_frame_info(frame, NULL, end_ret, &is_signal);

	if (is_signal)
		return (struct unwind_rule){ .kind = RULE_SIGNAL };
	if (dwarf_frame_register(frame, return_register, room, &ops, &count))
		return (struct unwind_rule){ .kind = RULE_UNUSABLE };
	if (!count && ops)
		return (struct unwind_rule){ .kind = RULE_OUTERMOST };
	if (count != 2 || (int64_t)ops[1].number != -8 || !convert_cfa(frame, &rule))
		return (struct unwind_rule){ .kind = RULE_UNUSABLE };
	convert_bp(frame, &rule);
	return rule;
}

static void convert_range(struct image *program, Dwarf_CFI *cfi, uint64_t address, uint64_t end)
{
	while (address < end && address - program->rules_base < UINT32_MAX &&
	       program->rules->len < MAX_PROGRAM_RULES) {
		struct unwind_rule rule = {};
		Dwarf_Addr next = 0;
		Dwarf_Frame *frame;

		if (!dwarf_cfi_addrframe(cfi, address, &frame)) {
			rule = convert(frame, &next);
			free(frame);
		}
		rule.offset = address - program->rules_base;
		rules_append(program->rules, rule);
		address = MAX(next, address + 1);
	}
	rules_append(program->rules,
		     (struct unwind_rule){ .offset = address - program->rules_base });
}

bool rules_from_cfi(struct image *program, Elf *elf)
{
	Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);
	GElf_Phdr segment;
	size_t file_size;

	if (!cfi)
		return false;
	elf_rawfile(elf, &file_size);
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) ||
		    segment.p_filesz > file_size)
			continue;
		if (!program->rules) {
			program->rules = rules_create();
			program->rules_base = segment.p_vaddr;
		}
		convert_range(program, cfi, segment.p_vaddr, segment.p_vaddr + segment.p_filesz);
	}
	dwarf_cfi_end(cfi);
	return program->rules;
}
