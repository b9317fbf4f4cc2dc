/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From a list of symbols to a table: which symbols name code, which alias wins at an address, and
 * how far each name reaches.
 */
#ifndef XENOPROF_SYMBOLS_NAMING_H
#define XENOPROF_SYMBOLS_NAMING_H

#include "symbols/symtab.h"

/*
 * A table of the code symbols in @list, from @first up to @end, that belong to @module.  @base_ret
 * receives the address of offset 0.
 */
struct symtab *symtab_from_list(const struct symbol_list *list, size_t first, size_t end,
				const char *module, uint64_t *base_ret);

#endif
