// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/lines.h"

#include "symbols/dropped_code.h"
#include "symbols/inlines.h"
#include "symbols/split_dwarf.h"

#define SEARCH_REMEDY "give --symbol-path a directory that has it"

struct unit {
	Dwarf_Die die;
	Dwarf_Lines *rows; /* This and the fields below are read when first needed. */
	size_t nr_rows;
	struct split_unit split;
	struct inlines *inlines;
	bool has_read_rows, has_sought_split, has_read_inlines;
};

struct line_table {
	struct finder *finder;
	const struct symbol_file *file, *shared_file;
	struct dwarf_view *view, *shared;
	size_t budget;
	GArray *units;
	struct spans spans;
	struct split_search splits;
	bool lacks_a_split_file;
};

static struct unit *unit_at(const struct line_table *table, size_t index)
{
	return &g_array_index(table->units, struct unit, index);
}

static void warn_unread(const struct line_table *table, const char *reason)
{
	finder_warn(table->finder, "cannot read %s DWARF of %s: %s",
		    table->units->len ? "some of the" : "the", table->file->path, reason);
}

static bool read_rows(const struct line_table *table, struct unit *unit)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	if (unit->has_read_rows)
		return unit->nr_rows;
	unit->has_read_rows = true;
	if (!dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute) ||
	    !dwarf_getsrclines(&unit->die, &unit->rows, &unit->nr_rows))
		return unit->nr_rows;

	/* libdw 0.188 takes a skeleton of DWARF 4 that has children for the split half. */
	if (dwarf_formudata(&attribute, &offset) ||
	    dwarf_next_lines(table->view->dwarf, offset, &(Dwarf_Off){ 0 }, &(Dwarf_CU *){ NULL },
			     NULL, NULL, &unit->rows, &unit->nr_rows))
		warn_unread(table, DWARF_DAMAGED);
	return unit->nr_rows;
}

static uint64_t row_address(const struct unit *unit, size_t index)
{
	Dwarf_Addr address = 0;

	dwarf_lineaddr(dwarf_onesrcline(unit->rows, index), &address);
	return address;
}

static bool ends_sequence(const struct unit *unit, size_t index)
{
	bool ends = true;

	dwarf_lineendsequence(dwarf_onesrcline(unit->rows, index), &ends);
	return ends;
}

static bool add_spans_of_rows(struct line_table *table, size_t index)
{
	struct unit *unit = unit_at(table, index);

	read_rows(table, unit);
	for (size_t first = 0, i = 0; i < unit->nr_rows; i++) {
		if (!ends_sequence(unit, i))
			continue;
		if (!spans_add(&table->spans, row_address(unit, first), row_address(unit, i),
			       index))
			return false;
		first = i + 1;
	}
	return true;
}

/* The unit's ranges are not taken from .debug_aranges, which clang and Go leave out. */
static bool add_unit(struct line_table *table, Dwarf_Die *die, int version)
{
	size_t index = table->units->len;

	g_array_append_vals(table->units, &(struct unit){ .die = *die }, 1);
	if (split_file_name(die))
		note_skeleton(&table->splits, die);

	/* Strict DWARF 2 has no lists of ranges, so its one range can leave out some code. */
	if (dwarf_hasattr(die, DW_AT_ranges) || (version > 2 && dwarf_hasattr(die, DW_AT_high_pc)))
		return spans_add_die(&table->spans, die, 0, index);
	return add_spans_of_rows(table, index);
}

static void add_units(struct line_table *table)
{
	bool is_whole = true;
	Dwarf_CU *unit = NULL;
	Dwarf_Half version;
	Dwarf_Die die;
	int status;

	while (!(status = dwarf_get_units(table->view->dwarf, unit, &unit, &version, NULL, &die,
					  NULL))) {
		int tag = die.addr ? dwarf_tag(&die) : DW_TAG_invalid;

		if (tag == DW_TAG_compile_unit || tag == DW_TAG_skeleton_unit)
			is_whole &= add_unit(table, &die, version);
		else
			is_whole &= tag == DW_TAG_partial_unit || tag == DW_TAG_type_unit;
	}
	spans_sort(&table->spans);
	if (table->spans.offered > MAX_SPANS)
		warn_unread(table,
			    "it has more than 4 million ranges of code; give a smaller file");
	else if (status < 0 || !is_whole)
		warn_unread(table, DWARF_DAMAGED);
}

static void open_shared_dwarf(struct line_table *table)
{
	g_auto(DebugSections) sections = {};
	g_autoptr(GError) reason = NULL;
	g_auto(Link) link = {};

	if (!read_shared_link(&link, table->file))
		return;
	table->shared_file = finder_follow(table->finder, &link);
	if (!table->shared_file)
		finder_warn(
			table->finder,
			"some inlined functions of %s have no name: found no %s with the id %s; " SEARCH_REMEDY,
			table->file->path, link.paths[0], link.id);
	else if (read_debug_sections(&sections, table->shared_file, "", &table->budget, &reason) &&
		 (table->shared = dwarf_view_create(&sections, &reason)))
		dwarf_setalt(table->view->dwarf, table->shared->dwarf);
	else
		finder_warn(table->finder, "cannot read the DWARF of %s: %s",
			    table->shared_file->path, reason->message);
}

static bool open_dwarf(struct line_table *table, struct code_bounds code, GError **error)
{
	g_auto(DebugSections) sections = {};

	if (!read_debug_sections(&sections, table->file, "", &table->budget, error))
		return false;
	if (!sections.at[DEBUG_INFO])
		return fail(error, "it has no .debug_info; name the file with all of its DWARF");
	move_dropped_lines(&sections, code);
	table->view = dwarf_view_create(&sections, error);
	return table->view;
}

struct line_table *line_table_open(struct finder *finder, const struct symbol_file *file)
{
	g_autoptr(GError) reason = NULL;
	struct line_table *table;

	if (!file->has_dwarf)
		return NULL;
	table = g_new(struct line_table, 1);
	*table = (struct line_table){ finder, file, .budget = MAX_UNPACKED_DWARF,
				      .units = g_array_new(false, false, sizeof(struct unit)) };
	spans_init(&table->spans, find_code_bounds(file));
	if (!open_dwarf(table, table->spans.code, &reason)) {
		warn_unread(table, reason->message);
		line_table_close(table);
		return NULL;
	}
	table->splits =
		(struct split_search){ finder, file, table->view, .budget = &table->budget };
	open_shared_dwarf(table);
	add_units(table);
	return table;
}

void line_table_close(struct line_table *table)
{
	if (!table)
		return;
	for (size_t i = 0; i < table->units->len; i++) {
		inlines_destroy(unit_at(table, i)->inlines);
		dwarf_view_destroy(unit_at(table, i)->split.view);
	}
	g_array_unref(table->units);
	spans_deinit(&table->spans);
	split_search_clear(&table->splits);
	dwarf_view_destroy(table->view);
	dwarf_view_destroy(table->shared);
	g_free(table);
}

static struct unit *find_unit(const struct line_table *table, uint64_t address)
{
	uint32_t index;

	return spans_find(&table->spans, address, &index) ? unit_at(table, index) : NULL;
}

static Dwarf_Line *find_row(const struct unit *unit, uint64_t address)
{
	size_t low = 0, high = unit->nr_rows;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (row_address(unit, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && !ends_sequence(unit, low - 1) ? dwarf_onesrcline(unit->rows, low - 1) : NULL;
}

bool find_source_place(struct line_table *table, uint64_t address, struct source_place *place_ret)
{
	struct unit *unit = find_unit(table, address);
	Dwarf_Line *row = unit && read_rows(table, unit) ? find_row(unit, address) : NULL;
	const char *path = row ? dwarf_linesrc(row, NULL, NULL) : NULL, *directory;
	int number;

	*place_ret = (struct source_place){};
	if (!path || dwarf_lineno(row, &number))
		return false;

	/* Where the build happened to run is of no use to a reader. */
	directory = die_string(&unit->die, DW_AT_comp_dir);
	if (directory && g_str_has_prefix(path, directory) && path[strlen(directory)] == '/')
		path += strlen(directory) + 1;
	*place_ret = (struct source_place){ path, directory, number };
	return true;
}

/* Returns whether the unit is a skeleton whose split half was found. */
static bool seek_split(struct line_table *table, struct unit *unit)
{
	const char *name = unit->has_sought_split ? NULL : split_file_name(&unit->die);

	unit->has_sought_split = true;
	if (name && !open_split_unit(&table->splits, &unit->die, &unit->split) &&
	    !table->lacks_a_split_file) {
		table->lacks_a_split_file = true;
		finder_warn(
			table->finder,
			"some inlined functions of %s are left out: found no %s of this build, and no .dwp file; " SEARCH_REMEDY,
			table->file->path, name);
	}
	return unit->split.view;
}

static bool read_inlines(struct line_table *table, struct unit *unit)
{
	if (unit->has_read_inlines)
		return unit->inlines;
	unit->has_read_inlines = true;
	if (seek_split(table, unit))
		unit->inlines =
			inlines_create(&unit->split.die, unit->split.bias, table->spans.code, NULL);
	else
		unit->inlines = inlines_create(&unit->die, 0, table->spans.code,
					       table->shared ? table->shared->dwarf : NULL);
	if (!unit->inlines)
		warn_unread(table, DWARF_DAMAGED);
	return unit->inlines;
}

bool find_source_line(struct line_table *table, uint64_t address, struct source_line *line_ret)
{
	struct unit *unit = find_unit(table, address);
	struct source_place place;

	*line_ret = (struct source_line){};
	if (!find_source_place(table, address, &place))
		return false;
	line_ret->place = g_strdup_printf("%s:%d", place.name, place.number);
	line_ret->inlined = read_inlines(table, unit) ? inlines_at(unit->inlines, address) : NULL;
	return true;
}

void source_line_clear(struct source_line *line)
{
	g_free(line->place);
	g_free(line->inlined);
}

static void add_once(GPtrArray *files, size_t max_size, const struct symbol_file *file)
{
	if (file && g_bytes_get_size(file->elf) <= max_size && !g_ptr_array_find(files, file, NULL))
		g_ptr_array_add(files, (void *)file);
}

void add_linked_files(GPtrArray *files, size_t max_size, struct finder *finder,
		      const struct symbol_file *file)
{
	struct line_table *table = line_table_open(finder, file);

	if (!table)
		return;
	add_once(files, max_size, table->shared_file);
	for (size_t i = 0; i < table->units->len; i++)
		if (seek_split(table, unit_at(table, i)))
			add_once(files, max_size, unit_at(table, i)->split.file);
	line_table_close(table);
}
