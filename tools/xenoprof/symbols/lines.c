// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/lines.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include "symbols/demangle.h"
#include "symbols/module_file.h"

#define MAX_NESTING 256

struct line_table {
	Dwfl *dwfl;
	Dwfl_Module *module;
	Elf *elf;
	GElf_Addr bias;
	GArray *module_offsets; /* NULL unless it is a Linux module. */
	void *copy;
};

struct line_table *line_table_open(const struct symbol_file *file)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_standard_find_debuginfo,
						  .section_address = dwfl_offline_section_address };
	struct line_table *table;
	size_t size;
	char *data;

	if (!file->has_dwarf)
		return NULL;

	table = g_new0(struct line_table, 1);
	data = (char *)g_bytes_get_data(file->elf, &size);
	if (file->kind == FILE_MODULE) /* libdwfl relocates it in place. */
		data = table->copy = g_memdup2(data, size);

	table->dwfl = dwfl_begin(&callbacks);
	table->module = dwfl_report_offline_memory(table->dwfl, "", file->path, data, size);
	dwfl_report_end(table->dwfl, NULL, NULL);
	table->elf = dwfl_module_getelf(table->module, &table->bias);
	if (!table->elf)
		g_clear_pointer(&table, line_table_close);
	else if (file->kind == FILE_MODULE)
		table->module_offsets = lay_out_module(table->elf);
	return table;
}

void line_table_close(struct line_table *table)
{
	if (!table)
		return;
	g_clear_pointer(&table->module_offsets, g_array_unref);
	dwfl_end(table->dwfl);
	g_free(table->copy);
	g_free(table);
}

/* libdwfl lays out a module's sections in a way of its own. */
static bool to_dwfl_address(const struct line_table *table, uint64_t *address)
{
	GElf_Shdr header;

	*address += table->bias;
	if (!table->module_offsets)
		return true;
	for (size_t i = 0; i < table->module_offsets->len; i++) {
		uint64_t offset = g_array_index(table->module_offsets, uint64_t, i);

		if (offset != NOT_LOADED && gelf_getshdr(elf_getscn(table->elf, i), &header) &&
		    *address - table->bias - offset < header.sh_size) {
			*address += header.sh_addr - offset;
			return true;
		}
	}
	return false;
}

static void prepend_name(GString *chain, Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	const char *linked =
		dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
	g_autofree char *readable = linked ? demangle(linked) : NULL;

	if (chain->len)
		g_string_prepend(chain, " < ");
	g_string_prepend(chain, readable ?: dwarf_diename(function) ?: "?");
}

/* Adds the inlined functions below @parent that hold @pc.  Returns whether any scope does. */
static bool descend(Dwarf_Die *parent, Dwarf_Addr pc, GString *chain, int depth)
{
	Dwarf_Die child;

	if (depth > MAX_NESTING || dwarf_child(parent, &child))
		return false;
	do {
		if (dwarf_tag(&child) == DW_TAG_namespace && descend(&child, pc, chain, depth + 1))
			return true;
		if (dwarf_haspc(&child, pc) != 1)
			continue;
		if (dwarf_tag(&child) == DW_TAG_inlined_subroutine)
			prepend_name(chain, &child);
		descend(&child, pc, chain, depth + 1);
		return true;
	} while (!dwarf_siblingof(&child, &child));
	return false;
}

bool find_source_place(struct line_table *table, uint64_t address, struct source_place *place_ret)
{
	Dwfl_Line *line = to_dwfl_address(table, &address) ?
				  dwfl_module_getsrc(table->module, address) :
				  NULL;
	const char *path, *directory;
	int number;

	*place_ret = (struct source_place){};
	path = line ? dwfl_lineinfo(line, NULL, &number, NULL, NULL, NULL) : NULL;
	if (!path)
		return false;

	/* Where the build happened to run is of no use to a reader. */
	directory = dwfl_line_comp_dir(line);
	if (directory && g_str_has_prefix(path, directory) && path[strlen(directory)] == '/')
		path += strlen(directory) + 1;
	*place_ret = (struct source_place){ path, directory, number };
	return true;
}

bool find_source_line(struct line_table *table, uint64_t address, struct source_line *line_ret)
{
	struct source_place place;
	Dwarf_Addr bias;
	Dwarf_Die *unit;
	GString *chain;

	*line_ret = (struct source_line){};
	if (!find_source_place(table, address, &place) || !to_dwfl_address(table, &address))
		return false;
	line_ret->place = g_strdup_printf("%s:%d", place.name, place.number);

	chain = g_string_new(NULL);
	unit = dwfl_module_addrdie(table->module, address, &bias);
	if (unit)
		descend(unit, address - bias, chain, 0);
	line_ret->inlined = g_string_free(chain, !chain->len);
	return true;
}

void source_line_clear(struct source_line *line)
{
	g_free(line->place);
	g_free(line->inlined);
}
