/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stubs through which a program calls its libraries.  No symbol table lists them. */
#ifndef XENOPROF_SYMBOLS_PLT_H
#define XENOPROF_SYMBOLS_PLT_H

#include "symbols/elf_file.h"

/* As objdump names them, such as "strlen@plt". */
void add_plt_stubs(struct symbol_list *list, Elf *elf);

#endif
