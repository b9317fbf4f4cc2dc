/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Symbols as text, a line each: System.map, /proc/kallsyms, xen-syms.map and the
 * output of nm.  A line is "ADDRESS [SIZE] TYPE NAME [[MODULE]]".
 */
#ifndef XENOPROF_SYMBOLS_MAP_FILE_H
#define XENOPROF_SYMBOLS_MAP_FILE_H

#include "symbols/symbol_file.h"

bool read_map_symbols(struct symbol_file *file, GBytes *bytes, GError **error);

#endif
