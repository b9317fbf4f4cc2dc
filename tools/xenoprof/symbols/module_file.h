/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A Linux module: relocatable, so its code lies where the kernel's loader puts it. */
#ifndef XENOPROF_SYMBOLS_MODULE_FILE_H
#define XENOPROF_SYMBOLS_MODULE_FILE_H

#include "symbols/elf_file.h"
#include "symbols/symtab.h"

/* Past the code of any module. */
#define ELSEWHERE (1U << 30)

/* The kernel's name for it, from .modinfo or else from the file's name. */
char *module_name(Elf *elf, const char *path);
char *module_name_of_path(const char *path);

/* By section index: the offset in the module's code, or NOT_LOADED. */
GArray *lay_out_module(Elf *elf);

/*
 * Relocates @data, a copy of the section with that @number.  An address in the module's code
 * becomes its offset there, and an address in its other memory becomes ELSEWHERE or higher.
 */
bool relocate_section(Elf *elf, size_t number, uint8_t *data, size_t size);

/* @first_ret receives the offset, in the module's code, of the table's offset 0. */
struct symtab *module_symtab(const struct symbol_file *file, uint64_t *first_ret);

#endif
