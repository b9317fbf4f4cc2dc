/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the draining thread needs to know of a domain's kernel: where its code
 * is, and how to unwind it.  Other threads add to it.
 */
#ifndef XENOPROF_RECORD_KERNEL_CODE_H
#define XENOPROF_RECORD_KERNEL_CODE_H

#include "symbols/image.h"
#include "unwind/unwind.h"

struct kernel_code *kernel_code_create(void);
struct kernel_code *kernel_code_ref(struct kernel_code *code);
void kernel_code_unref(struct kernel_code *code);

/* When a recording has ended, and no thread adds any more. */
void kernel_code_forget_shared(void);

/* It takes the place of any that it overlaps. */
void kernel_code_add(struct kernel_code *code, const struct image *image);

struct kernel_state {
	uint64_t seen_ns; /* When the last look at it began, plus 1; 0 before the first. */
	bool lacks_symbols;
	uint64_t text_start, text_end; /* Without its modules; 0 if unknown. */
};

void kernel_code_set_state(struct kernel_code *code, struct kernel_state state);
struct kernel_state kernel_code_state(struct kernel_code *code);

/* A sample has fallen outside its text, so its modules are worth a look. */
void kernel_code_note_stray(struct kernel_code *code);

/* Whether one has since the last call. */
bool kernel_code_take_stray(struct kernel_code *code);

enum code_verdict kernel_code_find(struct kernel_code *code, uint64_t address,
				   struct unwind_rule *rule_ret);

#endif
