/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The text of source files.  Their paths come from DWARF, and so from whoever built the
 * code.  So a file is read only if it is named like source, and only below a few roots.
 */
#ifndef XENOPROF_ANNOTATE_SOURCES_H
#define XENOPROF_ANNOTATE_SOURCES_H

#include "symbols/lines.h"

#define MAX_SOURCE_BYTES (16 << 20)
#define MAX_LINE_BYTES 4096

struct source_file {
	char *name; /* Short, as the report has it. */
	char *path; /* Whole, as it was when it was compiled. */
	char *found_at; /* Like the next, NULL if it was not read. */
	GPtrArray *lines; /* Without their ends, and not escaped. */
	bool is_newer; /* Than the file with the DWARF. */
};

struct source_search {
	char *const *directories; /* To look below; may be NULL, like the next. */
	char *const *prefixes; /* If given, only these are taken off a path. */
	bool reads_nothing;
};

/* It borrows what @search points to. */
struct sources *sources_create(struct source_search search);
void sources_destroy(struct sources *sources);

/* Never NULL.  @place is from @dwarf; @sysroot may be NULL. */
const struct source_file *find_source(struct sources *sources, const struct source_place *place,
				      const struct symbol_file *dwarf, const char *sysroot);

/* NULL if it is not known. */
static inline const char *source_text(const struct source_file *file, int number)
{
	return file->lines && number > 0 && (size_t)number <= file->lines->len ?
		       file->lines->pdata[number - 1] :
		       NULL;
}

/* With blanks for its tabs, which a terminal would set by the columns before the text. */
char *expand_tabs(const char *text);

#endif
