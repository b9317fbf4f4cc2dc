/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Placing symbols by what perf records of code, which is less than our own recorder knows. */
#ifndef XENOPROF_SYMBOLS_PERF_CODE_H
#define XENOPROF_SYMBOLS_PERF_CODE_H

#include "symbols/placement.h"

/*
 * The found_by of a kernel's facts.  perf mostly records _text, which on arm64 is not _stext, and
 * text_start holds that address until a symbol file tells the distance.
 */
#define PERF_TEXT_ANCHOR "the perf.data, as _text"
#define PERF_STEXT_ANCHOR "the perf.data"

/* Makes text_start the address of _stext, if it is still that of _text. */
bool anchor_at_stext(struct kernel_facts *facts, const struct symbol_file *file, GError **error);

/* Gives the modules that have no symbols those of a /proc/kallsyms that has them in that place. */
void name_bare_modules(GPtrArray *images, const struct symbol_file *file,
		       const struct kernel_facts *facts, struct placement how);

/*
 * perf records offsets in a file, and only that file can turn them into addresses.  A program whose
 * file the import did not find keeps the offsets.  Once a report finds the file, the program's
 * slide is the offset of its address 0.
 */
#define SLIDE_BY_OFFSET "the offsets in its file"

static inline void mark_as_by_offset(struct image *program)
{
	program->slide_found_by = g_strdup(SLIDE_BY_OFFSET);
}

static inline bool is_by_offset(const struct image *image)
{
	return !g_strcmp0(image->slide_found_by, SLIDE_BY_OFFSET);
}

/* Whether no file's addresses can be used for it yet. */
static inline bool is_unplaced(const struct image *image)
{
	return is_by_offset(image) && !image->file;
}

/* Fails unless all of the file's code is at one distance from its offsets. */
bool place_by_offset(struct image *program, const struct symbol_file *file);

/* Keeps the program's own symbols where the file has none. */
void add_symbols_of_file(struct image *program, const struct symbol_file *file,
			 const char *found_by);

#endif
