/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How to get from a frame to its caller, for each address of an image.  ORC and
 * DWARF are both turned into this form, so one small unwinder serves for all.
 */
#ifndef XENOPROF_UNWIND_RULES_H
#define XENOPROF_UNWIND_RULES_H

#include "util/cursor.h"

#define MAX_RULES (2 << 20)

/* As DWARF numbers them. */
#define REGISTER_BP 6
#define REGISTER_SP 7
#define NR_GENERAL_REGISTERS 16

enum rule_kind {
	RULE_ABSENT, /* Frame pointers may work. */
	RULE_UNUSABLE,
	RULE_OUTERMOST,
	RULE_CALL, /* The return address is just below the CFA. */
	RULE_REGISTERS, /* Linux's pt_regs are at the CFA. */
	RULE_INTERRUPT, /* The CPU's interrupt frame is at the CFA. */
	RULE_SIGNAL, /* A signal's ucontext is at the CFA. */
	NR_RULE_KINDS,
};

/* The CFA is the stack pointer before the call: one of these bases, plus an offset. */
enum cfa_base {
	CFA_SP,
	CFA_BP,
	CFA_AT_SP, /* The word at the stack pointer. */
	CFA_AT_BP_OFFSET, /* The offset is added first, and then the word is read. */
	CFA_PLT, /* The stack pointer, plus a word after a PLT entry's push. */
	/* Another register, whose value is known only where the code was interrupted. */
	CFA_REGISTER,
	CFA_IN_SLOT, /* The word at register + index * 8 + slot_offset, plus slot_addend. */
	NR_CFA_BASES,
};

enum bp_place { BP_UNCHANGED, BP_BY_CFA, BP_BY_BP, NR_BP_PLACES };

/* A rule holds from its offset in the image up to the next rule's. */
struct unwind_rule {
	uint32_t offset;
	union {
		int32_t cfa_offset;
		struct {
			int16_t slot_offset, slot_addend;
		};
	};
	int16_t bp_offset;
	uint8_t kind : 3, cfa_base : 3, bp_place : 2;
	uint8_t cfa_register : 4, cfa_index : 4; /* By their numbers in DWARF.  Index 0 is none. */
};

GArray *rules_create(void);

/* Offsets must not decrease.  A rule replaces one at the same offset.  Returns false when full. */
bool rules_append(GArray *rules, struct unwind_rule rule);

/* @rules may be NULL. */
struct unwind_rule rules_find(const GArray *rules, uint64_t offset);

void encode_rules(GByteArray *out, const GArray *rules);
GArray *decode_rules(struct cursor *c);

#endif
