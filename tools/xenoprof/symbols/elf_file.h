/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ELF files, through elfutils. */
#ifndef XENOPROF_SYMBOLS_ELF_FILE_H
#define XENOPROF_SYMBOLS_ELF_FILE_H

#include <gelf.h>

#include "symbols/symbol_file.h"
#include "util/cursor.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

#define ELF_DAMAGED "the ELF file is cut short or damaged; copy it again"

bool is_elf(GBytes *bytes);

/* @bytes must outlive the result. */
Elf *open_elf(GBytes *bytes, GError **error);

/* Never NULL for a file that open_elf() took. */
const struct architecture *elf_architecture(Elf *elf);

char *elf_build_id(Elf *elf);
bool has_symbol_table(Elf *elf);

const char *section_name(Elf *elf, const GElf_Shdr *header);
Elf_Scn *find_section(Elf *elf, GElf_Word type, GElf_Shdr *header_ret);
Elf_Scn *find_named_section(Elf *elf, const char *name);

/* Empty if @section is NULL, or has no bytes in the file. */
struct cursor section_bytes(Elf_Scn *section);

/* The section's raw bytes; empty if the file has no such section. */
struct cursor named_section_bytes(const struct symbol_file *file, const char *name);

struct elf_symbols {
	Elf_Data *entries, *sections;
	size_t strings; /* The number of the section with their names. */
};

bool open_symbol_table(struct elf_symbols *symbols, Elf *elf, Elf_Scn *table);

/* @section_ret receives 0 for a symbol that lies in no section. */
bool get_symbol(const struct elf_symbols *symbols, size_t index, GElf_Sym *symbol_ret,
		size_t *section_ret);

/* The offset of a section that is not loaded. */
#define NOT_LOADED UINT64_MAX

/*
 * With @section_offsets, from lay_out_module(), lists only loaded code, at its offset in the
 * module.
 */
bool read_symbol_table(struct symbol_list *list, Elf *elf, const GArray *section_offsets,
		       GError **error);

#endif
