/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ELF files, through elfutils. */
#ifndef XENOPROF_SYMBOLS_ELF_FILE_H
#define XENOPROF_SYMBOLS_ELF_FILE_H

#include <gelf.h>

#include "symbols/symbol_file.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

bool is_elf(GBytes *bytes);

/* @bytes must outlive the result. */
Elf *open_elf(GBytes *bytes, GError **error);

char *elf_build_id(Elf *elf);

bool read_elf_symbols(struct symbol_file *file, GBytes *bytes, GError **error);

#endif
