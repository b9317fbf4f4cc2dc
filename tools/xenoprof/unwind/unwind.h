/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a copy of an x86-64 guest's stacks to its frames.  The guest chose every byte. */
#ifndef XENOPROF_UNWIND_UNWIND_H
#define XENOPROF_UNWIND_UNWIND_H

#include "unwind/frame.h"
#include "unwind/rules.h"

#define MAX_STACK_COPIES 4

struct registers {
	uint64_t ip, sp, bp;
};

struct stack_copy {
	uint64_t address;
	struct cursor bytes;
};

enum code_verdict {
	CODE_KNOWN,
	CODE_POSSIBLE, /* Nothing is known of the code in that half of the address space. */
	CODE_NONE,
};

struct unwinding {
	struct registers registers;
	struct cursor general; /* The first frame's other registers, in DWARF's order; or empty. */
	/* Or the address at which the kernel saved the current frame's; or 0. */
	uint64_t general_at;
	struct stack_copy copies[MAX_STACK_COPIES];
	size_t nr_copies;

	enum code_verdict (*find_rule)(void *context, uint64_t address,
				       struct unwind_rule *rule_ret);
	/* For frame records: the same pointer for all addresses of a function, or NULL if unknown.
	 */
	const void *(*find_function)(void *context, uint64_t address);
	void *context;

	/* Frames are added here, the interrupted one first. */
	struct frame *frames;
	unsigned int depth, max_depth;
};

static inline bool is_kernel_address(uint64_t address)
{
	return address >> 63;
}

/* Returns whether it reached the outermost frame. */
bool unwind(struct unwinding *unwinding);

/*
 * If a kernel stack ends with this page, returns the stack pointer of the stack that it was entered
 * from: certain for a user stack, and a guess for a kernel stack.  Otherwise 0.
 */
uint64_t stack_entered_from(const uint8_t *page_end);

#endif
