/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table by which Go's runtime prints stacks, so that no stripping removes it.  Go 1.16 on. */
#ifndef XENOPROF_SYMBOLS_GO_TABLE_H
#define XENOPROF_SYMBOLS_GO_TABLE_H

#include "symbols/elf_file.h"

/* The section that it lies in, or NULL.  Only the section table is read. */
Elf_Scn *find_go_section(Elf *elf, GElf_Shdr *header_ret);

struct go_table {
	uint64_t nr_functions;

	uint64_t text; /* What the functions' starts count from. */
	size_t start_size, flags_at;
	struct cursor functions, names, values;
};

/* A file without one gives a table of no functions.  It borrows from @elf. */
struct go_table open_go_table(Elf *elf);

struct go_function {
	uint64_t start, end;
	const char *name; /* Or NULL. */
	bool is_outermost, switches_stacks;

	/* Pairs of varints: a change in the frame's size, and for how many bytes of code it holds.
	 */
	struct cursor frame_sizes;
};

/* Returns false for one that is damaged. */
bool get_go_function(const struct go_table *table, uint64_t index,
		     struct go_function *function_ret);

#endif
