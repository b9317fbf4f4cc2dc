// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/elf_file.h"

#include "symbols/notes.h"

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

	/* libelf treats a truncated section table as if there were none. */
	if (!elf || !gelf_getehdr(elf, &header) || elf_getshdrnum(elf, &sections) ||
	    (header.e_shoff && !sections && (header.e_shnum || header.e_shstrndx == SHN_XINDEX)))
		return fail_null(error, ELF_DAMAGED);
	if (!elf_architecture(elf) ||
	    (gelf_getclass(elf) == ELFCLASS32 && !elf_architecture(elf)->elf_machine_32))
		return fail_null(
			error,
			"the ELF file is not for x86, arm64 or 64-bit PowerPC; name the one that was running, or its map");
	return g_steal_pointer(&elf);
}

const struct architecture *elf_architecture(Elf *elf)
{
	GElf_Ehdr header;

	return gelf_getehdr(elf, &header) ? architecture_by_machine(header.e_machine) : NULL;
}

char *elf_build_id(Elf *elf)
{
	const char *identity = elf_getident(elf, NULL);
	bool is_swapped = identity && identity[EI_DATA] == ELFDATA2MSB;
	char *id = NULL;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; !id && (section = elf_nextscn(elf, section));) {
		Elf_Data *data;

		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE &&
		    (data = is_swapped ? elf_getdata(section, NULL) : elf_rawdata(section, NULL)) &&
		    data->d_buf)
			id = find_build_id(cursor_over(data->d_buf, data->d_size));
	}
	return id;
}

Elf_Scn *find_section(Elf *elf, GElf_Word type, GElf_Shdr *header_ret)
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

struct cursor section_bytes(Elf_Scn *section)
{
	Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;

	return cursor_over(data ? data->d_buf : NULL, data ? data->d_size : 0);
}

struct cursor named_section_bytes(const struct symbol_file *file, const char *name)
{
	g_autoptr(Elf) elf = file->elf ? open_elf(file->elf, NULL) : NULL;
	Elf_Scn *section = elf ? find_named_section(elf, name) : NULL;
	struct cursor rest;
	GElf_Shdr header;

	if (!section || !gelf_getshdr(section, &header))
		return cursor_over(NULL, 0);
	rest = cursor_at(cursor_over_bytes(file->elf), header.sh_offset);
	return cursor_take(&rest, header.sh_size);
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

/* A file with 65,280 sections or more keeps its symbols' section numbers in a second table. */
static Elf_Data *section_numbers(Elf *elf, Elf_Scn *table)
{
	GElf_Shdr header;
	Elf_Scn *section = find_section(elf, SHT_SYMTAB_SHNDX, &header);

	return section && header.sh_link == elf_ndxscn(table) ? elf_getdata(section, NULL) : NULL;
}

bool open_symbol_table(struct elf_symbols *symbols, Elf *elf, Elf_Scn *table)
{
	GElf_Shdr header;

	if (!table || !gelf_getshdr(table, &header))
		return false;
	*symbols = (struct elf_symbols){ elf_getdata(table, NULL), section_numbers(elf, table),
					 header.sh_link };
	return symbols->entries;
}

bool get_symbol(const struct elf_symbols *symbols, size_t index, GElf_Sym *symbol_ret,
		size_t *section_ret)
{
	Elf32_Word extended = 0;

	if (index > INT_MAX ||
	    !gelf_getsymshndx(symbols->entries, symbols->sections, index, symbol_ret, &extended))
		return false;
	if (symbol_ret->st_shndx == SHN_XINDEX)
		*section_ret = extended;
	else
		*section_ret = symbol_ret->st_shndx < SHN_LORESERVE ? symbol_ret->st_shndx : 0;
	return true;
}

static void classify(struct listed_symbol *listed, const GElf_Sym *symbol, const GElf_Shdr *section)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	listed->type = symbol_type(symbol, section);
	listed->is_label = type == STT_NOTYPE;
	listed->is_code = section->sh_flags & SHF_EXECINSTR &&
			  (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE);
	listed->is_no_address = type == STT_TLS || !(section->sh_flags & SHF_ALLOC);
	listed->limit = section->sh_addr + section->sh_size;
}

bool read_symbol_table(struct symbol_list *list, Elf *elf, const GArray *section_offsets,
		       GError **error)
{
	const struct architecture *arch = elf_architecture(elf);
	struct elf_symbols symbols;
	struct cursor strings;
	GElf_Shdr header;
	GElf_Sym symbol;
	size_t number;

	if (!open_symbol_table(&symbols, elf,
			       find_section(elf, SHT_SYMTAB, &header) ?:
				       find_section(elf, SHT_DYNSYM, &header)))
		return fail(error, ELF_DAMAGED);

	strings = section_bytes(list->is_suspect ? elf_getscn(elf, symbols.strings) : NULL);
	for (size_t i = 1; get_symbol(&symbols, i, &symbol, &number); i++) {
		struct listed_symbol listed = { .address = symbol.st_value,
						.size = symbol.st_size };
		GElf_Shdr section = { .sh_type = SHT_NULL };

		if (symbol.st_shndx == SHN_UNDEF || GELF_ST_TYPE(symbol.st_info) == STT_FILE ||
		    GELF_ST_TYPE(symbol.st_info) == STT_SECTION)
			continue;

		listed.name = list->is_suspect ? symbol_name_at(strings, symbol.st_name) ?: "" :
						 elf_strptr(elf, symbols.strings, symbol.st_name);
		if (list->is_suspect && !*listed.name)
			continue;
		if (!listed.name || (number && !gelf_getshdr(elf_getscn(elf, number), &section)))
			return fail(error, ELF_DAMAGED);

		if (arch && arch->has_mapping_symbols && listed.name[0] == '$' &&
		    is_mapping_symbol(listed.name))
			continue;

		classify(&listed, &symbol, &section);
		if (section_offsets && !relocate(&listed, number, section_offsets))
			continue;
		if (*listed.name && !symbol_list_add(list, listed))
			return fail(error, "it has more than %d symbols; name a kernel's file",
				    SYMBOL_LIST_MAX);
	}
	return true;
}
