// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/elf_file.h"

#include "symbols/module_file.h"
#include "symbols/notes.h"
#include "symbols/stripped.h"

bool is_elf(GBytes *bytes)
{
	return cursor_starts_with(cursor_over_bytes(bytes), ELFMAG, SELFMAG);
}

Elf *open_elf(GBytes *bytes, GError **error)
{
	size_t size, sections;
	char *data = (char *)g_bytes_get_data(bytes, &size);
	g_autoptr(Elf) elf = NULL;
	GElf_Ehdr header;

	elf_version(EV_CURRENT);
	elf = elf_memory(data, size);

	/* libelf takes a section table that was cut off for none at all. */
	if (!elf || !gelf_getehdr(elf, &header) || elf_getshdrnum(elf, &sections) ||
	    (header.e_shoff && !sections))
		return fail_null(error, ELF_DAMAGED);
	if (header.e_machine != EM_X86_64 && header.e_machine != EM_386)
		return fail_null(error,
				 "the ELF file is not for x86; name the one that was running");
	return g_steal_pointer(&elf);
}

char *elf_build_id(Elf *elf)
{
	char *id = NULL;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; !id && (section = elf_nextscn(elf, section));) {
		Elf_Data *data;

		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE &&
		    (data = elf_rawdata(section, NULL)) && data->d_buf)
			id = find_build_id(cursor_over(data->d_buf, data->d_size));
	}
	return id;
}

static Elf_Scn *find_section(Elf *elf, GElf_Word type, GElf_Shdr *header_ret)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, header_ret) && header_ret->sh_type == type)
			return section;
	return NULL;
}

bool has_symbol_table(Elf *elf)
{
	GElf_Shdr header;

	return find_section(elf, SHT_SYMTAB, &header);
}

const char *section_name(Elf *elf, const GElf_Shdr *header)
{
	size_t strings;

	return (elf_getshdrstrndx(elf, &strings) ? NULL : elf_strptr(elf, strings, header->sh_name)) ?:
		       "";
}

Elf_Scn *find_named_section(Elf *elf, const char *name)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
		    !strcmp(section_name(elf, &header), name))
			return section;
	return NULL;
}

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

static bool is_program(Elf *elf)
{
	GElf_Shdr header;
	Elf_Scn *section = find_section(elf, SHT_DYNAMIC, &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_NEEDED)
			return true;
	return false;
}

/* The letter that nm shows. */
static char symbol_type(const GElf_Sym *symbol, const GElf_Shdr *section)
{
	char type;

	if (GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
		return 'i';
	if (GELF_ST_BIND(symbol->st_info) == STB_WEAK)
		return GELF_ST_TYPE(symbol->st_info) == STT_OBJECT ? 'V' : 'W';
	if (GELF_ST_BIND(symbol->st_info) == STB_GNU_UNIQUE)
		return 'u';

	if (section->sh_type == SHT_NULL)
		type = 'a';
	else if (section->sh_flags & SHF_EXECINSTR)
		type = 't';
	else if (section->sh_type == SHT_NOBITS)
		type = 'b';
	else if (!(section->sh_flags & SHF_ALLOC))
		type = 'n';
	else
		type = section->sh_flags & SHF_WRITE ? 'd' : 'r';
	return GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? type : g_ascii_toupper(type);
}

static bool relocate(struct listed_symbol *symbol, size_t section, const GArray *offsets)
{
	uint64_t offset =
		section < offsets->len ? g_array_index(offsets, uint64_t, section) : NOT_LOADED;

	symbol->address += offset;
	symbol->limit += offset;
	return offset != NOT_LOADED;
}

bool read_symbol_table(struct symbol_list *list, Elf *elf, const GArray *section_offsets,
		       GError **error)
{
	GElf_Shdr header;
	Elf_Scn *table =
		find_section(elf, SHT_SYMTAB, &header) ?: find_section(elf, SHT_DYNSYM, &header);
	Elf_Data *data = table ? elf_getdata(table, NULL) : NULL;
	GElf_Sym symbol;

	if (!data)
		return fail(error, ELF_DAMAGED);

	for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
		struct listed_symbol listed = { .address = symbol.st_value,
						.size = symbol.st_size };
		GElf_Shdr section = { .sh_type = SHT_NULL };

		if (symbol.st_shndx == SHN_UNDEF || GELF_ST_TYPE(symbol.st_info) == STT_FILE ||
		    GELF_ST_TYPE(symbol.st_info) == STT_SECTION)
			continue;

		listed.name = elf_strptr(elf, header.sh_link, symbol.st_name);
		if (!listed.name || (symbol.st_shndx < SHN_LORESERVE &&
				     !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section)))
			return fail(error, ELF_DAMAGED);

		listed.type = symbol_type(&symbol, &section);
		listed.is_code = section.sh_flags & SHF_EXECINSTR;
		listed.limit = section.sh_addr + section.sh_size;
		if (section_offsets && !relocate(&listed, symbol.st_shndx, section_offsets))
			continue;
		if (*listed.name && !symbol_list_add(list, listed))
			return fail(error, "it has more than %d symbols; name a kernel's file",
				    SYMBOL_LIST_MAX);
	}
	return true;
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
	file->build_id = elf_build_id(elf);
	file->has_code = has_code(elf);
	file->has_dwarf =
		find_named_section(elf, ".debug_line") || find_named_section(elf, ".zdebug_line");
	if (header.e_type == ET_REL) {
		file->kind = FILE_MODULE;
		file->module = module_name(elf, file->path);
	} else if (is_program(elf)) {
		file->kind = FILE_PROGRAM;
	}

	if (file->kind != FILE_PROGRAM && !has_symbol_table(elf))
		return read_embedded_symbols(file, elf, error);
	file->is_stripped = !has_symbol_table(elf);
	return read_symbol_table(file->list, elf, NULL, error);
}
