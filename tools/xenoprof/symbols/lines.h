/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Source lines, from DWARF. */
#ifndef XENOPROF_SYMBOLS_LINES_H
#define XENOPROF_SYMBOLS_LINES_H

#include "symbols/finder.h"

struct source_line {
	char *place; /* "FILE:LINE", in the innermost function. */
	char *inlined; /* The inlined functions, innermost first with " < " between; or NULL. */
};

/* The table owns the strings.  They come from an untrusted file, so take care in opening them. */
struct source_place {
	const char *name; /* Relative to directory, if it lies below that. */
	const char *directory; /* Where it was compiled, or NULL. */
	int number;
};

/*
 * NULL if the file has no readable DWARF.  @finder finds the files that the DWARF names, and
 * collects warnings about anything left out.  Both arguments must outlive the result.
 */
struct line_table *line_table_open(struct finder *finder, const struct symbol_file *file);
void line_table_close(struct line_table *table);

/* @address is as the file has it; for a module, an offset in its code. */
bool find_source_line(struct line_table *table, uint64_t address, struct source_line *line_ret);
void source_line_clear(struct source_line *line);

/* Far cheaper than find_source_line(), as it leaves out the inlined functions. */
bool find_source_place(struct line_table *table, uint64_t address, struct source_place *place_ret);

/* Adds to @files the files that hold the rest of @file's DWARF, up to @max_size bytes each. */
void add_linked_files(GPtrArray *files, size_t max_size, struct finder *finder,
		      const struct symbol_file *file);

#endif
