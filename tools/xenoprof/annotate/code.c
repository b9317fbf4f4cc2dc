// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/code.h"

#include "symbols/module_file.h"

#define MAX_REFERENCES (4 << 20)

struct piece {
	uint64_t address;
	struct cursor bytes;
};

struct code {
	Elf *elf;
	const struct architecture *arch;
	uint64_t address_mask;
	GArray *pieces;
	GArray *references; /* Sorted. */
};

static uint64_t offset_of(const GArray *offsets, size_t section)
{
	return section < offsets->len ? g_array_index(offsets, uint64_t, section) : NOT_LOADED;
}

static void describe_symbol(Elf *elf, const GElf_Sym *symbol, const GArray *offsets,
			    struct reference *reference)
{
	uint64_t section = offset_of(offsets, symbol->st_shndx);
	GElf_Shdr header;

	reference->base = section == NOT_LOADED ? NOT_LOADED : section + symbol->st_value;
	if (GELF_ST_TYPE(symbol->st_info) == STT_SECTION &&
	    gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &header))
		reference->name = section_name(elf, &header);
}

static void add_references(struct code *code, Elf_Scn *section, const GElf_Shdr *header,
			   const GArray *offsets)
{
	Elf_Scn *table = elf_getscn(code->elf, header->sh_link);
	Elf_Data *entries = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);
	GElf_Shdr table_header;
	GElf_Rela entry;
	GElf_Sym symbol;

	if (!entries || !symbols || !gelf_getshdr(table, &table_header))
		return;
	for (int i = 0; code->references->len < MAX_REFERENCES && gelf_getrela(entries, i, &entry);
	     i++) {
		unsigned int type = GELF_R_TYPE(entry.r_info);
		struct reference reference = {
			.place = offset_of(offsets, header->sh_info) + entry.r_offset,
			.addend = entry.r_addend,
			.counts_from_end =
				code->arch->counts_from_end && code->arch->counts_from_end(type),
		};

		if (!gelf_getsym(symbols, GELF_R_SYM(entry.r_info), &symbol))
			continue;
		reference.name = elf_strptr(code->elf, table_header.sh_link, symbol.st_name) ?: "?";
		describe_symbol(code->elf, &symbol, offsets, &reference);
		g_array_append_val(code->references, reference);
	}
}

static int compare_references(const void *left, const void *right)
{
	const struct reference *a = left, *b = right;

	return (a->place > b->place) - (a->place < b->place);
}

struct code *code_open(const struct symbol_file *file)
{
	struct code *code = g_new0(struct code, 1);
	g_autoptr(GArray) offsets = NULL;
	GElf_Shdr header;

	code->elf = open_elf(file->elf, NULL);
	code->arch = file->arch;
	code->pieces = g_array_new(false, false, sizeof(struct piece));
	code->references = g_array_new(false, false, sizeof(struct reference));

	/* xen.gz has physical addresses, which are the offsets in Xen's gigabyte. */
	code->address_mask = file->kind == FILE_XEN && gelf_getclass(code->elf) == ELFCLASS32 ?
				     file->arch->xen_image.offset_mask :
				     UINT64_MAX;
	if (file->kind == FILE_MODULE)
		offsets = lay_out_module(code->elf);

	for (Elf_Scn *section = NULL; (section = elf_nextscn(code->elf, section));) {
		struct cursor rest;
		struct piece piece;

		if (!gelf_getshdr(section, &header))
			continue;
		if (offsets && header.sh_type == SHT_RELA &&
		    offset_of(offsets, header.sh_info) != NOT_LOADED)
			add_references(code, section, &header, offsets);
		if (header.sh_type != SHT_PROGBITS || !(header.sh_flags & SHF_EXECINSTR))
			continue;

		rest = cursor_at(cursor_over_bytes(file->elf), header.sh_offset);
		piece.bytes = cursor_take(&rest, header.sh_size);
		piece.address = offsets ? offset_of(offsets, elf_ndxscn(section)) : header.sh_addr;
		if (piece.address != NOT_LOADED)
			g_array_append_val(code->pieces, piece);
	}
	g_array_sort(code->references, compare_references);
	return code;
}

void code_close(struct code *code)
{
	g_array_unref(code->references);
	g_array_unref(code->pieces);
	elf_end(code->elf);
	g_free(code);
}

struct cursor code_at(const struct code *code, uint64_t address)
{
	for (size_t i = 0; i < code->pieces->len; i++) {
		const struct piece *piece = &g_array_index(code->pieces, struct piece, i);
		uint64_t offset = (address & code->address_mask) - piece->address;

		if (offset < cursor_left(&piece->bytes))
			return cursor_at(piece->bytes, offset);
	}
	return cursor_over(NULL, 0);
}

const struct reference *find_reference(const struct code *code, uint64_t address, size_t size)
{
	const struct reference *all = (const struct reference *)code->references->data;
	size_t low = 0, high = code->references->len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (all[middle].place < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low < code->references->len && all[low].place - address < size ? &all[low] : NULL;
}
