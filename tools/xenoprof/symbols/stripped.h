/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Symbols from an ELF image that has no symbol table, as a vmlinuz or xen.gz holds. */
#ifndef XENOPROF_SYMBOLS_STRIPPED_H
#define XENOPROF_SYMBOLS_STRIPPED_H

#include "symbols/elf_file.h"

bool read_embedded_symbols(struct symbol_file *file, Elf *elf, GError **error);

#endif
