/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All the names that a program or a library has for its code, also once it is stripped. */
#ifndef XENOPROF_SYMBOLS_PROGRAM_NAMES_H
#define XENOPROF_SYMBOLS_PROGRAM_NAMES_H

#include "symbols/elf_file.h"

/* What stripping leaves besides the exported symbols: MiniDebugInfo, and Go's table. */
void read_surviving_symbols(struct symbol_list *list, Elf *elf);

/*
 * The functions of @symbols, which are the file's own, and its PLT stubs.  Any other function in
 * .eh_frame gets a synthetic name such as "liblzma.so.5+0x1a2b0", from the soname or else @path.
 */
struct symtab *program_table(const struct symbol_list *symbols, Elf *elf, const char *path,
			     uint64_t *base_ret);

/* Like program_table(), but reads the symbols from @elf, and skips what is damaged. */
struct symtab *read_program_table(Elf *elf, const char *path, uint64_t *base_ret);

/* Whether @name is one of program_table()'s synthetic names. */
static inline bool is_stand_in(const char *name)
{
	return strstr(name, "+0x");
}

#endif
