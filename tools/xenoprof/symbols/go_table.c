// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/go_table.h"

#include "symbols/segments.h"

#define MAGIC_1_16 0xfffffffa
#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

#define WORD 8
#define QUANTUM_AT 6
#define TEXT_AT 24

#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2

/* If all of the code is Go's, the last function ends this near to the end of .text. */
#define MAX_PADDING 64

static Elf_Scn *find_by_suffix(Elf *elf, const char *suffix, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, header) &&
		    g_str_has_suffix(section_name(elf, header), suffix))
			return section;
	return NULL;
}

/* In a position-independent program, a C linker merges the table with other data. */
Elf_Scn *find_go_section(Elf *elf, GElf_Shdr *header_ret)
{
	return find_by_suffix(elf, ".gopclntab", header_ret) ?:
		       find_by_suffix(elf, ".go.buildinfo", header_ret) ?
		       find_by_suffix(elf, ".data.rel.ro", header_ret) :
		       NULL;
}

static bool is_header(struct cursor bytes)
{
	uint64_t word = cursor_uint(&bytes, WORD), magic = (uint32_t)word;

	/* After two zeros come the size of the shortest instruction, and that of a pointer. */
	return (word >> 32 == 0x08010000 || word >> 32 == 0x08040000) &&
	       (magic == MAGIC_1_16 || magic == MAGIC_1_18 || magic == MAGIC_1_20);
}

/* Sets header->sh_addr to the table's address. */
static struct cursor find_table(Elf *elf, GElf_Shdr *header)
{
	struct cursor rest = section_bytes(find_go_section(elf, header));

	for (; cursor_left(&rest) && !is_header(rest); header->sh_addr += WORD)
		cursor_bytes(&rest, WORD);
	return rest;
}

/* In a position-independent program, the loader fills the word in. */
static uint64_t find_relocated_word(Elf *elf, uint64_t address)
{
	struct cursor entries = section_bytes(find_named_section(elf, ".rela.dyn") ?:
						      find_named_section(elf, ".rela"));

	while (cursor_left(&entries)) {
		struct cursor entry = cursor_take(&entries, sizeof(Elf64_Rela));

		if (cursor_uint_at(entry, offsetof(Elf64_Rela, r_offset), WORD) == address)
			return cursor_uint_at(entry, offsetof(Elf64_Rela, r_addend), WORD);
	}
	return 0;
}

/* C code may come first in .text, so use the section's address only if Go's code fills it. */
static uint64_t find_text_section(Elf *elf, const struct go_table *table)
{
	uint64_t size = cursor_uint_at(table->functions, table->nr_functions * 2 * 4, 4);
	GElf_Shdr text;

	return find_by_suffix(elf, ".text", &text) && text.sh_size - size < MAX_PADDING ?
		       text.sh_addr :
		       0;
}

struct go_table open_go_table(Elf *elf)
{
	GElf_Shdr header;
	struct cursor all = find_table(elf, &header), fields = cursor_at(all, WORD);
	uint32_t magic = cursor_uint_at(all, 0, 4);
	struct go_table table = { .nr_functions = cursor_uint(&fields, WORD),
				  .quantum = cursor_uint_at(all, QUANTUM_AT, 1),
				  .start_size = magic == MAGIC_1_16 ? WORD : 4,
				  .flags_at = magic == MAGIC_1_18 ? 37 : 41 };

	if (!magic || table.nr_functions > MAX_FUNCTIONS)
		return (struct go_table){};

	fields = cursor_at(fields, magic == MAGIC_1_16 ? WORD : 2 * WORD);
	table.names = cursor_at(all, cursor_uint(&fields, WORD));
	table.values = cursor_at(all, cursor_uint_at(fields, 2 * WORD, WORD));
	table.functions = cursor_at(all, cursor_uint_at(fields, 3 * WORD, WORD));
	if (magic == MAGIC_1_16)
		return table;

	table.text = cursor_uint_at(all, TEXT_AT, WORD)				?:
			     find_relocated_word(elf, header.sh_addr + TEXT_AT) ?:
			     find_text_section(elf, &table);
	return table.text ? table : (struct go_table){};
}

bool get_go_function(const struct go_table *table, uint64_t index, struct go_function *function_ret)
{
	size_t size = table->start_size;
	struct cursor entry = cursor_at(table->functions, index * 2 * size);
	uint64_t start = cursor_uint(&entry, size);
	struct cursor details = cursor_at(table->functions, cursor_uint(&entry, size));
	uint64_t end = cursor_uint(&entry, size), sizes_at = cursor_uint_at(details, size + 12, 4);
	unsigned int flags = cursor_uint_at(details, table->flags_at, 1);

	*function_ret = (struct go_function){
		.start = table->text + start,
		.end = table->text + end,
		.name = symbol_name_at(table->names, cursor_uint_at(details, size, 4)),
		.is_outermost = flags & FLAG_TOP_FRAME,
		.switches_stacks = flags & FLAG_WRITES_SP,
		.frame_sizes = sizes_at ? cursor_at(table->values, sizes_at) : cursor_over(NULL, 0),
	};
	return !entry.failed && start < end && end - start < INT32_MAX && flags != UINT8_MAX &&
	       cursor_uint_at(details, 0, size) == start;
}
