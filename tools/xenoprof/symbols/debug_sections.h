/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sections of DWARF that lines and inlined functions need, unpacked and relocated. */
#ifndef XENOPROF_SYMBOLS_DEBUG_SECTIONS_H
#define XENOPROF_SYMBOLS_DEBUG_SECTIONS_H

#include "symbols/elf_file.h"

/* What one file's DWARF may unpack to, with that of the files which it names. */
#define MAX_UNPACKED_DWARF (2ULL << 30)

enum debug_section {
	DEBUG_INFO,
	DEBUG_ABBREV,
	DEBUG_STR,
	DEBUG_STR_OFFSETS,
	DEBUG_LINE,
	DEBUG_LINE_STR,
	DEBUG_ADDR,
	DEBUG_RANGES,
	DEBUG_RNGLISTS,
	NR_DEBUG_SECTIONS,
};

extern const char *const debug_section_names[NR_DEBUG_SECTIONS];

struct debug_sections {
	GBytes *at[NR_DEBUG_SECTIONS]; /* NULL for a section that the file lacks. */
	bool is_32bit;
};

/*
 * Reads the sections whose names end in @suffix, which is "" or ".dwo".  The memory that they take
 * is subtracted from *@budget.  In a module, addresses become offsets in its code.
 */
bool read_debug_sections(struct debug_sections *sections, const struct symbol_file *file,
			 const char *suffix, size_t *budget, GError **error);

void debug_sections_clear(struct debug_sections *sections);
typedef struct debug_sections DebugSections;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DebugSections, debug_sections_clear)

#endif
