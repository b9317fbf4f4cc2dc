// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/frame_records.h"

#define ADDRESS_MASK ((1ULL << 48) - 1)
#define KERNEL_HALF (1ULL << 55)

/* Pointer authentication keeps a signature in the upper bits of a return address. */
static uint64_t without_signature(uint64_t address)
{
	return address & KERNEL_HALF ? address | ~ADDRESS_MASK : address & ADDRESS_MASK;
}

static bool add_frame(struct unwinding *u, uint64_t address)
{
	if (u->depth == u->max_depth)
		return false;
	u->frames[u->depth++] =
		(struct frame){ address, is_kernel_address(address) ? MODE_KERNEL : MODE_USER };
	return true;
}

/* A word that is not a code address is the tenant's data, and must not be kept. */
static bool add_caller(struct unwinding *u, uint64_t pc, uint64_t return_address)
{
	return return_address && !(return_address % 4) &&
	       is_kernel_address(return_address) == is_kernel_address(pc) &&
	       u->find_rule(u->context, return_address - 1, &(struct unwind_rule){}) != CODE_NONE &&
	       add_frame(u, return_address - 1);
}

/*
 * A function that has made no record has its caller only in the link register.  Otherwise that
 * register repeats the first record, or is left from a call that the function itself has made.
 */
static bool is_unrecorded_caller(const struct unwinding *u, uint64_t pc, uint64_t lr,
				 uint64_t first_return)
{
	const void *own = u->find_function(u->context, pc);
	const void *linked = lr && lr != first_return ? u->find_function(u->context, lr - 1) : NULL;

	return own && linked && own != linked;
}

bool add_frame_records(struct unwinding *u, struct cursor words)
{
	uint64_t pc = cursor_uint(&words, 8), lr = without_signature(cursor_uint(&words, 8));
	bool is_whole = add_frame(u, pc);

	if (is_whole &&
	    is_unrecorded_caller(u, pc, lr, without_signature(cursor_uint_at(words, 0, 8))))
		is_whole = add_caller(u, pc, lr);
	while (is_whole && cursor_left(&words))
		is_whole = add_caller(u, pc, without_signature(cursor_uint(&words, 8)));
	return is_whole;
}
