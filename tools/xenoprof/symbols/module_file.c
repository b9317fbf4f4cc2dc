// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/module_file.h"

#include "symbols/naming.h"
#include "util/cursor.h"

char *module_name_of_path(const char *path)
{
	char *name = g_path_get_basename(path);

	name[strcspn(name, ".")] = '\0';
	return g_strdelimit(name, "-", '_');
}

char *module_name(Elf *elf, const char *path)
{
	Elf_Scn *section = find_named_section(elf, ".modinfo");
	Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
	struct cursor info = data ? cursor_over(data->d_buf, data->d_size) : cursor_over(NULL, 0);
	const char *entry;

	while ((entry = cursor_string(&info)))
		if (g_str_has_prefix(entry, "name="))
			return g_strdup(entry + strlen("name="));
	return module_name_of_path(path);
}

/* The loader packs the executable sections in their order, but for those that it frees. */
GArray *lay_out_module(Elf *elf)
{
	const GElf_Xword code = SHF_ALLOC | SHF_EXECINSTR;
	GArray *offsets = g_array_new(false, false, sizeof(uint64_t));
	uint64_t end = 0;
	GElf_Shdr header;

	for (Elf_Scn *section = elf_getscn(elf, 0); section; section = elf_nextscn(elf, section)) {
		uint64_t offset = NOT_LOADED;

		if (gelf_getshdr(section, &header) && (header.sh_flags & code) == code &&
		    !g_str_has_prefix(section_name(elf, &header), ".init")) {
			uint64_t alignment = header.sh_addralign ?: 1;

			offset = (end + alignment - 1) & -alignment;
			end = offset + header.sh_size;
		}
		g_array_append_val(offsets, offset);
	}
	return offsets;
}

struct symtab *module_symtab(const struct symbol_file *file, uint64_t *first_ret)
{
	g_autoptr(Elf) elf = open_elf(file->elf, NULL);
	g_autoptr(GArray) offsets = lay_out_module(elf);
	g_autoptr(SymbolList) list = symbol_list_create();

	read_symbol_table(list, elf, offsets, NULL);
	symbol_list_sort(list);
	return symtab_from_list(list, 0, list->symbols->len, NULL, first_ret);
}
