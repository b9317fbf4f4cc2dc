/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All the names that a program or a library has for its code, also once it is stripped. */
#ifndef XENOPROF_SYMBOLS_PROGRAM_NAMES_H
#define XENOPROF_SYMBOLS_PROGRAM_NAMES_H

#include "symbols/elf_file.h"

/* What stripping leaves besides the exported symbols: MiniDebugInfo, and Go's table. */
void read_surviving_symbols(struct symbol_list *list, Elf *elf);

/*
 * The functions of @symbols, which are the file's own, and its PLT stubs.  Any other function in
 * .eh_frame gets a stand-in such as "liblzma.so.5+0x1a2b0", by the library's name or else @path's.
 */
struct symtab *program_table(const struct symbol_list *symbols, Elf *elf, const char *path,
			     uint64_t *base_ret);

/* The same from @elf alone.  What is damaged in it is left out. */
struct symtab *read_program_table(Elf *elf, const char *path, uint64_t *base_ret);

static inline bool is_stand_in(const char *name)
{
	return strstr(name, "+0x");
}

#endif
