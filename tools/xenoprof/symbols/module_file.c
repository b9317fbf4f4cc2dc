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

/* The loader packs the executable sections in order, except for .init*, which it frees. */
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

/* The width of an absolute address, or 0 for any other kind of relocation. */
static size_t relocation_width(Elf *elf, unsigned int type)
{
	const struct architecture *arch = elf_architecture(elf);
	GElf_Ehdr header;

	if (gelf_getehdr(elf, &header) && header.e_machine == EM_386)
		return type == R_386_32 ? 4 : 0;
	return type == arch->absolute_64 ? 8 : type == arch->absolute_32 ? 4 : 0;
}

static uint64_t section_address(Elf *elf, const GArray *offsets, size_t number)
{
	GElf_Shdr header;

	if (number < offsets->len && g_array_index(offsets, uint64_t, number) != NOT_LOADED)
		return g_array_index(offsets, uint64_t, number);

	/* Sections of DWARF refer to each other by offsets. */
	if (number && gelf_getshdr(elf_getscn(elf, number), &header) &&
	    !(header.sh_flags & SHF_ALLOC))
		return 0;
	return ELSEWHERE;
}

/* A REL entry has no addend field: the addend is in the place that it changes. */
static bool get_relocation(Elf_Data *entries, int index, GElf_Rela *entry_ret)
{
	GElf_Rel entry;

	if (entries->d_type == ELF_T_RELA)
		return gelf_getrela(entries, index, entry_ret);
	if (!gelf_getrel(entries, index, &entry))
		return false;
	*entry_ret = (GElf_Rela){ entry.r_offset, entry.r_info, 0 };
	return true;
}

static Elf_Scn *find_relocations(Elf *elf, size_t number, GElf_Shdr *header_ret)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, header_ret) && header_ret->sh_info == number &&
		    (header_ret->sh_type == SHT_RELA || header_ret->sh_type == SHT_REL))
			return section;
	return NULL;
}

bool relocate_section(Elf *elf, size_t number, uint8_t *data, size_t size)
{
	g_autoptr(GArray) offsets = lay_out_module(elf);
	struct elf_symbols symbols;
	GElf_Shdr header;
	Elf_Scn *section = find_relocations(elf, number, &header);
	Elf_Data *entries = section ? elf_getdata(section, NULL) : NULL;
	GElf_Rela entry;

	if (!section)
		return true;
	if (!entries || !open_symbol_table(&symbols, elf, elf_getscn(elf, header.sh_link)))
		return false;

	for (int i = 0; get_relocation(entries, i, &entry); i++) {
		size_t width = relocation_width(elf, GELF_R_TYPE(entry.r_info)), target;
		struct cursor place = cursor_at(cursor_over(data, size), entry.r_offset);
		uint64_t value = cursor_uint(&place, width);
		GElf_Sym symbol;

		if (place.failed ||
		    !get_symbol(&symbols, GELF_R_SYM(entry.r_info), &symbol, &target))
			return false;
		if (header.sh_type == SHT_RELA)
			value = entry.r_addend;
		value = GUINT64_TO_LE(value + symbol.st_value +
				      section_address(elf, offsets, target));
		memcpy(data + entry.r_offset, &value, width);
	}
	return true;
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
