/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The inlined functions around an address, from one unit of DWARF. */
#ifndef XENOPROF_SYMBOLS_INLINES_H
#define XENOPROF_SYMBOLS_INLINES_H

#include "symbols/spans.h"

/*
 * An address in @unit, plus @bias, is the address in the file.  @shared holds what dwz moved to
 * another file, or is NULL.  Returns NULL if the unit cannot be read.
 */
struct inlines *inlines_create(Dwarf_Die *unit, uint64_t bias, struct code_bounds code,
			       Dwarf *shared);
void inlines_destroy(struct inlines *inlines);

/*
 * The inlined functions, innermost first, separated by " < ", with "?" for an unknown name; or
 * NULL.
 */
char *inlines_at(const struct inlines *inlines, uint64_t address);

#endif
