/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The table with which Go's runtime prints stacks, and which stripping therefore keeps.  For Go
 * 1.16 and later.
 */
#ifndef XENOPROF_SYMBOLS_GO_TABLE_H
#define XENOPROF_SYMBOLS_GO_TABLE_H

#include "symbols/elf_file.h"

/* The section that holds the table, or NULL.  Only the section headers are read. */
Elf_Scn *find_go_section(Elf *elf, GElf_Shdr *header_ret);

struct go_table {
	uint64_t nr_functions;

	uint64_t text; /* What the functions' starts count from. */
	size_t quantum; /* The unit of code in frame_sizes: the shortest instruction. */
	size_t start_size, flags_at;
	struct cursor functions, names, values;
};

/* A file without the table gives nr_functions == 0.  The result borrows from @elf. */
struct go_table open_go_table(Elf *elf);

struct go_function {
	uint64_t start, end;
	const char *name; /* Or NULL. */
	bool is_outermost, switches_stacks;

	/* Pairs of varints: a change in the frame's size, and for how much code it holds.
	 */
	struct cursor frame_sizes;
};

/* Returns false if the entry is damaged. */
bool get_go_function(const struct go_table *table, uint64_t index,
		     struct go_function *function_ret);

#endif
