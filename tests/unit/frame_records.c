// SPDX-License-Identifier: GPL-2.0-or-later
#include <criterion/criterion.h>

#include "unwind/frame_records.h"

/* A kernel whose functions are 256 bytes each. */
#define TEXT 0xffff800008010000
#define AT(function, offset) (TEXT + (function)*256 + (offset))

static enum code_verdict find_rule(G_GNUC_UNUSED void *context, uint64_t address,
				   G_GNUC_UNUSED struct unwind_rule *rule_ret)
{
	return address - TEXT < 4096 ? CODE_KNOWN : CODE_NONE;
}

static const void *find_function(G_GNUC_UNUSED void *context, uint64_t address)
{
	return address - TEXT < 4096 ? GSIZE_TO_POINTER(address / 256) : NULL;
}

/* The functions' numbers, and "!" if the stack is cut short. */
static const char *follow(uint64_t pc, uint64_t lr, uint64_t first, uint64_t second)
{
	static char text[8];
	const uint64_t words[] = { pc, lr, first, second };
	struct frame frames[4];
	struct unwinding u = { .find_rule = find_rule,
			       .find_function = find_function,
			       .frames = frames,
			       .max_depth = G_N_ELEMENTS(frames) };
	bool is_whole = add_frame_records(&u, cursor_over(words, sizeof(words)));

	for (unsigned int i = 0; i < u.depth; i++)
		text[i] = '0' + (frames[i].ip - TEXT) / 256;
	strcpy(text + u.depth, is_whole ? "" : "!");
	return text;
}

Test(frame_records, the_link_register_counts_only_for_a_function_without_a_record)
{
	cr_assert_str_eq(follow(AT(1, 8), AT(2, 8), AT(3, 8), AT(4, 8)), "1234");
	cr_assert_str_eq(follow(AT(1, 8), AT(3, 8), AT(3, 8), AT(4, 8)), "134");
	cr_assert_str_eq(follow(AT(1, 16), AT(1, 8), AT(3, 8), AT(4, 8)), "134");
	cr_assert_str_eq(follow(AT(1, 8), 12345, AT(3, 8), AT(4, 8)), "134");
}

Test(frame_records, a_signature_is_removed_and_data_is_not_kept)
{
	cr_assert_str_eq(follow(AT(1, 8), 0, AT(3, 8) ^ 0x5a12ULL << 48, AT(4, 8)), "134");
	cr_assert_str_eq(follow(AT(1, 8), 0, AT(3, 8), TEXT + 8192), "13!");
	cr_assert_str_eq(follow(AT(1, 8), 0, 0x400000, AT(4, 8)), "1!");
}
