/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A linker drops unused functions but keeps their DWARF, which then describes address 0. */
#ifndef XENOPROF_SYMBOLS_DROPPED_CODE_H
#define XENOPROF_SYMBOLS_DROPPED_CODE_H

#include "symbols/spans.h"

struct code_bounds find_code_bounds(const struct symbol_file *file);

/*
 * libdw sorts all rows of a unit together, so the lines of a long dropped function would be mixed
 * with those of real code at a low address.  This moves them past the code.
 */
void move_dropped_lines(struct debug_sections *sections, struct code_bounds code);

#endif
