/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How to get from a frame to its caller, for each address of an image.  ORC and
 * DWARF are both turned into this form, so one small unwinder serves for all,
 * and no guest's DWARF is ever read in dom0.
 */
#ifndef XENOPROF_UNWIND_RULES_H
#define XENOPROF_UNWIND_RULES_H

#include "util/cursor.h"

#define MAX_RULES (2 << 20)

enum rule_kind {
	RULE_ABSENT, /* Frame pointers may do. */
	RULE_UNUSABLE,
	RULE_OUTERMOST,
	RULE_CALL, /* The return address is just below the CFA. */
	RULE_REGISTERS, /* Linux's pt_regs are at the CFA. */
	RULE_INTERRUPT, /* The CPU's interrupt frame is. */
	RULE_SIGNAL, /* A signal's ucontext is. */
	NR_RULE_KINDS,
};

/* The CFA is the stack pointer before the call: this, plus an offset. */
enum cfa_base {
	CFA_SP,
	CFA_BP,
	CFA_AT_SP, /* The word at the stack pointer. */
	CFA_AT_BP_OFFSET, /* The offset is added first, and then the word is read. */
	CFA_PLT, /* The stack pointer, and a word more late in a PLT entry. */
	NR_CFA_BASES,
};

enum bp_place { BP_UNCHANGED, BP_BY_CFA, BP_BY_BP, NR_BP_PLACES };

/* It holds from its offset in the image up to the next rule's. */
struct unwind_rule {
	uint32_t offset;
	int32_t cfa_offset;
	int16_t bp_offset;
	uint8_t kind;
	uint8_t cfa_base : 4, bp_place : 4;
};

GArray *rules_create(void);

/* Offsets must not fall.  A rule replaces one at the same offset.  Returns false when full. */
bool rules_append(GArray *rules, struct unwind_rule rule);

/* @rules may be NULL. */
struct unwind_rule rules_find(const GArray *rules, uint64_t offset);

void encode_rules(GByteArray *out, const GArray *rules);
GArray *decode_rules(struct cursor *c);

#endif
