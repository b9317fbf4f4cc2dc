// SPDX-License-Identifier: GPL-2.0-or-later
/* Map files, ELF, kernel images with kallsyms, modules, and their ORC, CFI and DWARF. */
#include "../fuzz.h"
#include "symbols/elf_file.h"
#include "symbols/lines.h"
#include "symbols/placement.h"
#include "unwind/program_rules.h"
#include "unwind/orc.h"

static void check_table(const struct symtab *table)
{
	for (size_t i = 0; i < table->count; i++)
		g_assert(symtab_find(table, symtab_at(table, i)->offset) == symtab_at(table, i));
}

static void read_lines(const struct symbol_file *file, const struct image *image)
{
	g_autoptr(Finder) finder = finder_create(NULL, false);
	struct line_table *lines = line_table_open(finder, file);
	struct source_line line;

	for (uint64_t offset = 0; lines && offset < 64; offset += 4)
		if (find_source_line(lines, image->base + offset, &line))
			source_line_clear(&line);
	line_table_close(lines);
}

void fuzz(struct cursor input)
{
	g_autoptr(GBytes) bytes = g_bytes_new(input.next, cursor_left(&input));
	g_autoptr(SymbolFile) file = symbol_file_from_found("input", bytes);
	const struct placement how = { .force = true };
	g_autoptr(Image) image = NULL;
	g_autoptr(Elf) elf = NULL;

	if (!file)
		return;
	image = file->kind == FILE_MODULE ?
			place_module(file, 0xffffffffc0000000, NULL, how, NULL) :
			place_file(file, &(struct kernel_facts){}, how, NULL);
	check_table(image->table);
	g_ptr_array_unref(listed_modules(file, how));
	read_lines(file, image);

	if (file->elf && !orc_from_file(image, file, image->start) &&
	    (elf = open_elf(file->elf, NULL)))
		read_program_rules(image, elf);
}
