// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/elf_file.h"

#include "symbols/notes.h"

#define DAMAGED "the ELF file is cut short or damaged; copy it again"

bool is_elf(GBytes *bytes)
{
	return g_bytes_get_size(bytes) >= SELFMAG &&
	       !memcmp(g_bytes_get_data(bytes, NULL), ELFMAG, SELFMAG);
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
		return fail_null(error, DAMAGED);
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

static bool read_table(struct symbol_list *list, Elf *elf, Elf_Scn *table, size_t strings,
		       GError **error)
{
	Elf_Data *data = elf_getdata(table, NULL);
	GElf_Sym symbol;

	if (!data)
		return fail(error, DAMAGED);

	for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
		struct listed_symbol listed = { .address = symbol.st_value,
						.size = symbol.st_size };
		GElf_Shdr section = { .sh_type = SHT_NULL };

		if (symbol.st_shndx == SHN_UNDEF || GELF_ST_TYPE(symbol.st_info) == STT_FILE ||
		    GELF_ST_TYPE(symbol.st_info) == STT_SECTION)
			continue;

		listed.name = elf_strptr(elf, strings, symbol.st_name);
		if (!listed.name || (symbol.st_shndx < SHN_LORESERVE &&
				     !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section)))
			return fail(error, DAMAGED);

		listed.type = symbol_type(&symbol, &section);
		listed.is_code = section.sh_flags & SHF_EXECINSTR;
		listed.limit = section.sh_addr + section.sh_size;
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
	GElf_Shdr table_header;
	Elf_Scn *table;

	if (!elf)
		return false;

	gelf_getehdr(elf, &header);
	file->is_32bit = gelf_getclass(elf) == ELFCLASS32;
	file->build_id = elf_build_id(elf);
	if (header.e_type == ET_REL)
		file->kind = FILE_MODULE;
	else if (is_program(elf))
		file->kind = FILE_PROGRAM;

	table = find_section(elf, SHT_SYMTAB, &table_header);
	if (!table && file->kind == FILE_PROGRAM)
		table = find_section(elf, SHT_DYNSYM, &table_header);
	if (!table)
		return fail(error,
			    "the ELF file has no symbols; name the one that is not stripped");
	return read_table(file->list, elf, table, table_header.sh_link, error);
}
