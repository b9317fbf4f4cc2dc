/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From an ELF file to a symbol file: what kind it is, and where its symbols are. */
#ifndef XENOPROF_SYMBOLS_ELF_READER_H
#define XENOPROF_SYMBOLS_ELF_READER_H

#include "symbols/symbol_file.h"

bool read_elf_symbols(struct symbol_file *file, GBytes *bytes, GError **error);

#endif
