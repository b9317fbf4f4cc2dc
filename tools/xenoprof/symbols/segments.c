// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/segments.h"

#include "symbols/notes.h"

#define MAX_DYNAMIC_BYTES 16384
#define MAX_NOTE_BYTES 4096
#define MAX_NAME 256
#define PAGE_MASK 0xfffULL

bool find_segment(Elf *elf, GElf_Word type, GElf_Phdr *segment_ret)
{
	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(elf, i, segment_ret); i++)
		if (segment_ret->p_type == type)
			return true;
	return false;
}

bool find_loaded_segment(Elf *elf, uint64_t address, GElf_Phdr *segment_ret)
{
	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(elf, i, segment_ret); i++)
		if (segment_ret->p_type == PT_LOAD &&
		    address - segment_ret->p_vaddr < segment_ret->p_filesz)
			return true;
	return false;
}

struct cursor loaded_bytes(Elf *elf, uint64_t address, uint64_t size)
{
	GElf_Phdr segment;
	uint64_t skipped;
	Elf_Data *data;

	if (!find_loaded_segment(elf, address, &segment))
		return cursor_over(NULL, 0);
	skipped = address - segment.p_vaddr;
	data = elf_getdata_rawchunk(elf, segment.p_offset + skipped,
				    MIN(size, segment.p_filesz - skipped), ELF_T_BYTE);
	return cursor_over(data ? data->d_buf : NULL, data ? data->d_size : 0);
}

static size_t word_size(Elf *elf)
{
	return gelf_getclass(elf) == ELFCLASS32 ? 4 : 8;
}

struct dynamic_tables find_dynamic_tables(Elf *elf)
{
	size_t word = word_size(elf);
	struct dynamic_tables tables = {};
	struct cursor entries;
	GElf_Phdr segment;

	if (!find_segment(elf, PT_DYNAMIC, &segment))
		return tables;
	entries = loaded_bytes(elf, segment.p_vaddr, MIN(segment.p_filesz, MAX_DYNAMIC_BYTES));
	for (uint64_t tag; (tag = cursor_uint(&entries, word));) {
		uint64_t value = cursor_uint(&entries, word), ignored;

		*(tag == DT_SYMTAB   ? &tables.symbols :
		  tag == DT_STRTAB   ? &tables.strings :
		  tag == DT_STRSZ    ? &tables.strings_size :
		  tag == DT_HASH     ? &tables.hash :
		  tag == DT_GNU_HASH ? &tables.gnu_hash :
		  tag == DT_SONAME   ? &tables.soname :
				       &ignored) = value;
	}
	return tables;
}

const char *library_name(Elf *elf)
{
	struct dynamic_tables tables = find_dynamic_tables(elf);
	struct cursor bytes = loaded_bytes(elf, tables.strings + tables.soname, MAX_NAME);
	const char *name = tables.soname ? cursor_string(&bytes) : NULL;

	return name && *name && g_utf8_validate(name, -1, NULL) ? name : NULL;
}

/* The number of symbols is not stated, but the last symbol ends the last bucket's chain. */
static uint64_t count_by_gnu_hash(struct cursor table, size_t word)
{
	uint32_t nr_buckets = cursor_uint(&table, 4), first = cursor_uint(&table, 4);
	uint64_t filter_words = cursor_uint(&table, 4), last = 0;
	struct cursor buckets;

	table = cursor_at(table, 4 + word * filter_words);
	for (buckets = cursor_take(&table, 4ULL * nr_buckets); cursor_left(&buckets);) {
		uint64_t index = cursor_uint(&buckets, 4);

		last = MAX(last, index);
	}
	for (table = cursor_at(table, 4 * (last - first)); !table.failed; last++)
		if (cursor_uint(&table, 4) & 1)
			return last + 1;
	return 0;
}

uint64_t count_exported_symbols(Elf *elf)
{
	struct dynamic_tables tables = find_dynamic_tables(elf);
	uint64_t count =
		tables.gnu_hash ?
			count_by_gnu_hash(loaded_bytes(elf, tables.gnu_hash, MAX_HASH_BYTES),
					  word_size(elf)) :
			cursor_uint_at(loaded_bytes(elf, tables.hash, 8), 4, 4);

	return tables.symbols ? MIN(count, MAX_FUNCTIONS) : 0;
}

/* ELF32 and ELF64 have the same fields, in another order. */
static Elf64_Sym take_symbol(struct cursor *entries, bool is_32bit)
{
	Elf64_Sym symbol = { .st_name = cursor_uint(entries, 4) };

	if (is_32bit) {
		symbol.st_value = cursor_uint(entries, 4);
		symbol.st_size = cursor_uint(entries, 4);
	}
	symbol.st_info = cursor_uint(entries, 1);
	symbol.st_other = cursor_uint(entries, 1);
	symbol.st_shndx = cursor_uint(entries, 2);
	if (!is_32bit) {
		symbol.st_value = cursor_uint(entries, 8);
		symbol.st_size = cursor_uint(entries, 8);
	}
	return symbol;
}

void read_exported_functions(struct symbol_list *list, Elf *elf)
{
	bool is_32bit = gelf_getclass(elf) == ELFCLASS32;
	struct dynamic_tables tables = find_dynamic_tables(elf);
	struct cursor strings = loaded_bytes(elf, tables.strings, tables.strings_size);
	struct cursor entries = loaded_bytes(
		elf, tables.symbols,
		count_exported_symbols(elf) * (is_32bit ? sizeof(Elf32_Sym) : sizeof(Elf64_Sym)));

	while (cursor_left(&entries)) {
		const Elf64_Sym symbol = take_symbol(&entries, is_32bit);
		const struct listed_symbol listed = {
			symbol.st_value, symbol.st_size,
			.name = symbol_name_at(strings, symbol.st_name),
			.type = ELF64_ST_BIND(symbol.st_info) == STB_WEAK ? 'W' : 'T',
			.is_code = true
		};

		if (listed.name && symbol.st_shndx && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC)
			symbol_list_add(list, listed);
	}
}

struct code_segments find_code_segments(Elf *elf)
{
	struct code_segments code = {};
	GElf_Phdr segment;

	for (int i = 0; code.count < G_N_ELEMENTS(code.at) && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			code.at[code.count++] = segment;
	return code;
}

uint64_t mapping_bias(const struct code_segments *code, uint64_t start, uint64_t file_offset)
{
	const GElf_Phdr *segment = code->at;

	for (const GElf_Phdr *other = segment; other < code->at + code->count; other++)
		if ((other->p_offset & ~PAGE_MASK) <= file_offset)
			segment = other;
	return start - file_offset - (segment->p_vaddr - segment->p_offset);
}

char *loaded_build_id(Elf *elf)
{
	GElf_Phdr segment;
	char *id = NULL;

	for (int i = 0; !id && i < MAX_SEGMENTS && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE)
			id = find_build_id(loaded_bytes(elf, segment.p_vaddr,
							MIN(segment.p_filesz, MAX_NOTE_BYTES)));
	return id;
}
