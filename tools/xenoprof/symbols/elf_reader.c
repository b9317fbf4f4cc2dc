// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/elf_reader.h"

#include "symbols/elf_file.h"
#include "symbols/module_file.h"
#include "symbols/program_names.h"
#include "symbols/segments.h"
#include "symbols/stripped.h"
#include "symbols/user_program.h"

/* A separate debug file has the sections of the code, with nothing in them. */
static bool has_code(Elf *elf)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_PROGBITS &&
		    header.sh_flags & SHF_EXECINSTR)
			return true;
	return false;
}

/* For a file without .symtab: reads a kernel's own tables, or else what stripping leaves. */
static bool read_stripped(struct symbol_file *file, Elf *elf, GError **error)
{
	g_autoptr(GError) reason = NULL;
	GElf_Shdr header;

	if (file->kind == FILE_OTHER && read_embedded_symbols(file, elf, &reason))
		return true;
	file->is_stripped = true;
	if (!find_section(elf, SHT_DYNSYM, &header))
		read_exported_functions(file->list, elf);
	else if (!read_symbol_table(file->list, elf, NULL, error))
		return false;
	read_surviving_symbols(file->list, elf);
	if (file->kind == FILE_PROGRAM || symbol_list_has_code(file->list))
		return true;
	if (!reason)
		return fail(error, "it is stripped; name the file with symbols");
	g_propagate_error(error, g_steal_pointer(&reason));
	return false;
}

bool read_elf_symbols(struct symbol_file *file, GBytes *bytes, GError **error)
{
	g_autoptr(Elf) elf = open_elf(bytes, error);
	GElf_Ehdr header;

	if (!elf)
		return false;

	gelf_getehdr(elf, &header);
	file->elf = g_bytes_ref(bytes);
	file->is_32bit = gelf_getclass(elf) == ELFCLASS32;
	file->arch = elf_architecture(elf);
	file->is_big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
	file->build_id = elf_build_id(elf) ?: loaded_build_id(elf);
	file->has_code = has_code(elf);
	/* libelf converts symbols and notes, but DWARF is read as little-endian. */
	file->has_dwarf = !file->is_big_endian && (find_named_section(elf, ".debug_line") ||
						   find_named_section(elf, ".zdebug_line"));
	if (header.e_type == ET_REL) {
		file->kind = FILE_MODULE;
		file->module = module_name(elf, file->path);
	} else if (is_user_program(elf)) {
		file->kind = FILE_PROGRAM;
	}

	return has_symbol_table(elf) ? read_symbol_table(file->list, elf, NULL, error) :
				       read_stripped(file, elf, error);
}
