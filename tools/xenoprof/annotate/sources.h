/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The text of source files.  Their paths come from DWARF, and so from whoever built the code.  A
 * file is therefore read only if it has a source suffix, and lies below one of a few roots.
 */
#ifndef XENOPROF_ANNOTATE_SOURCES_H
#define XENOPROF_ANNOTATE_SOURCES_H

#include "symbols/lines.h"

#define MAX_SOURCE_BYTES (16 << 20)
#define MAX_LINE_BYTES 4096

struct source_file {
	char *name; /* Short, as the report has it. */
	char *path; /* The full path at compile time. */
	char *found_at; /* found_at and lines are NULL if the file was not read. */
	GPtrArray *lines; /* Without line endings, and not escaped. */
	bool is_newer; /* The source is newer than the file with the DWARF. */
};

struct source_search {
	char *const *directories; /* The directories to search below, or NULL. */
	char *const *prefixes; /* If not NULL, only these prefixes are stripped from a path. */
	bool reads_nothing;
};

/* It borrows what @search points to. */
struct sources *sources_create(struct source_search search);
void sources_destroy(struct sources *sources);

/* Never NULL.  @place is from @dwarf; @sysroot may be NULL. */
const struct source_file *find_source(struct sources *sources, const struct source_place *place,
				      const struct symbol_file *dwarf, const char *sysroot);

/* NULL if the line's text is unknown. */
static inline const char *source_text(const struct source_file *file, int number)
{
	return file->lines && number > 0 && (size_t)number <= file->lines->len ?
		       file->lines->pdata[number - 1] :
		       NULL;
}

/*
 * Replaces tabs with spaces, since a terminal's tab stops would count the columns before the text.
 */
char *expand_tabs(const char *text);

#endif
