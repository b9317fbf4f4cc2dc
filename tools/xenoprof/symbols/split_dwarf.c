// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/split_dwarf.h"

#include "util/cursor.h"

#define PACKAGE_INDEX ".debug_cu_index"

/* The search for one skeleton's split unit. */
struct unit_lookup {
	struct split_search *search;
	Dwarf_Die *skeleton;
	uint64_t id;
	struct split_unit *unit;
};

const char *split_file_name(Dwarf_Die *unit)
{
	return die_string(unit, DW_AT_dwo_name) ?: die_string(unit, DW_AT_GNU_dwo_name);
}

static uint64_t die_number(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? 0 : number;
}

static uint64_t address_base(Dwarf_Die *skeleton)
{
	return die_number(skeleton, DW_AT_addr_base) ?: die_number(skeleton, DW_AT_GNU_addr_base);
}

void note_skeleton(struct split_search *search, Dwarf_Die *skeleton)
{
	uint64_t base = address_base(skeleton);

	if (!search->address_bases)
		search->address_bases = g_array_new(false, false, sizeof(base));
	g_array_append_val(search->address_bases, base);
}

void split_search_clear(struct split_search *search)
{
	g_clear_pointer(&search->address_bases, g_array_unref);
	debug_sections_clear(&search->package_sections);
}

/* Up to @size bytes at @offset, or NULL if there are none. */
static GBytes *slice(GBytes *bytes, uint64_t offset, uint64_t size)
{
	size_t whole = bytes ? g_bytes_get_size(bytes) : 0;

	return offset < whole ? g_bytes_new_from_bytes(bytes, offset, MIN(size, whole - offset)) :
				NULL;
}

/*
 * A split unit's ranges count from its skeleton's low_pc, and there is no way to tell libdw that.
 * So its table of addresses is made to count from low_pc too.
 */
static GBytes *relative_addresses(const struct unit_lookup *lookup)
{
	const GArray *bases = lookup->search->address_bases;
	uint64_t start = address_base(lookup->skeleton), end = UINT64_MAX;
	size_t word = lookup->search->view->sections.is_32bit ? 4 : 8;
	g_autoptr(GBytes) own = NULL;
	struct cursor c;
	GByteArray *table;

	for (size_t i = 0; i < bases->len; i++)
		if (g_array_index(bases, uint64_t, i) > start)
			end = MIN(end, g_array_index(bases, uint64_t, i));
	own = slice(lookup->search->view->sections.at[DEBUG_ADDR], start, end - start);
	if (!own || g_bytes_get_size(own) > *lookup->search->budget)
		return NULL;
	*lookup->search->budget -= g_bytes_get_size(own);

	table = g_byte_array_new();
	for (c = cursor_over_bytes(own); cursor_left(&c) >= word;) {
		uint64_t address = GUINT64_TO_LE(cursor_uint(&c, word) - lookup->unit->bias);

		g_byte_array_append(table, (const uint8_t *)&address, word);
	}
	return g_byte_array_free_to_bytes(table);
}

/* Completes @sections from the skeleton's file, and looks in them for the unit with its id. */
static bool take_unit(const struct unit_lookup *lookup, struct debug_sections *sections)
{
	g_autoptr(DwarfView) view = NULL;
	uint8_t type;
	uint64_t id;

	g_bytes_unref(sections->at[DEBUG_ADDR]);
	g_bytes_unref(sections->at[DEBUG_RANGES]);
	sections->at[DEBUG_ADDR] = relative_addresses(lookup);
	sections->at[DEBUG_RANGES] =
		slice(lookup->search->view->sections.at[DEBUG_RANGES],
		      die_number(lookup->skeleton, DW_AT_GNU_ranges_base), SIZE_MAX);
	if (!(view = dwarf_view_create(sections, NULL)))
		return false;

	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(view->dwarf, unit, &unit, NULL, NULL, NULL, NULL);) {
		if (!dwarf_cu_info(unit, NULL, &type, &lookup->unit->die, NULL, &id, NULL, NULL) &&
		    type != DW_UT_split_type && id == lookup->id) {
			lookup->unit->view = g_steal_pointer(&view);
			return true;
		}
	}
	return false;
}

/* The section that a column of a package's index is about, or -1.  Version 2 is GNU's. */
static int column_section(uint64_t version, uint64_t column)
{
	switch (column) {
	case DW_SECT_INFO:
		return DEBUG_INFO;
	case DW_SECT_ABBREV:
		return DEBUG_ABBREV;
	case DW_SECT_STR_OFFSETS:
		return DEBUG_STR_OFFSETS;
	case DW_SECT_RNGLISTS:
		return version == 5 ? DEBUG_RNGLISTS : -1;
	default:
		return -1;
	}
}

/* The index gives each unit a row, with the offset and the size of its part of each section. */
static bool cut_from_package(const struct symbol_file *package, const struct debug_sections *whole,
			     uint64_t id, struct debug_sections *part)
{
	struct cursor c = named_section_bytes(package, PACKAGE_INDEX);
	uint64_t version = cursor_uint(&c, 4), columns = cursor_uint(&c, 4);
	uint64_t units = cursor_uint(&c, 4), slots = cursor_uint(&c, 4), row = 0;
	struct cursor ids = cursor_take(&c, 8 * slots), rows = cursor_take(&c, 4 * slots);
	struct cursor kinds = cursor_take(&c, 4 * columns);

	for (size_t slot = 0; cursor_left(&ids) && !row; slot++)
		if (cursor_uint(&ids, 8) == id)
			row = cursor_uint_at(rows, 4 * slot, 4);
	if (c.failed || !row || row > units || (version != 2 && version != 5))
		return false;

	part->is_32bit = whole->is_32bit;
	part->at[DEBUG_STR] = slice(whole->at[DEBUG_STR], 0, SIZE_MAX);
	for (size_t column = 0; column < columns; column++) {
		int kind = column_section(version, cursor_uint(&kinds, 4));
		uint64_t offset_at = 4 * ((row - 1) * columns + column);

		if (kind >= 0 && !part->at[kind])
			part->at[kind] =
				slice(whole->at[kind], cursor_uint_at(c, offset_at, 4),
				      cursor_uint_at(c, offset_at + 4 * units * columns, 4));
	}
	return true;
}

static bool take_from_package(const struct unit_lookup *lookup, const struct symbol_file *package)
{
	g_auto(DebugSections) part = {};

	return cut_from_package(package, &lookup->search->package_sections, lookup->id, &part) &&
	       take_unit(lookup, &part);
}

static bool is_package(const struct link *link, const struct symbol_file *file)
{
	const struct unit_lookup *lookup = link->context;
	struct split_search *search = lookup->search;
	g_auto(DebugSections) none = {}, part = {};

	debug_sections_clear(&search->package_sections);
	return cut_from_package(file, &none, lookup->id, &part) &&
	       read_debug_sections(&search->package_sections, file, ".dwo", search->budget, NULL);
}

/* Nothing points to a package.  It is named after the program, or after its debug file. */
static const struct symbol_file *find_package(struct unit_lookup *lookup)
{
	const struct symbol_file *file = lookup->search->file;
	g_autofree char *name = g_path_get_basename(file->location ?: file->path);
	g_auto(Link) link = {
		file, { g_strconcat(name, ".dwp", NULL) }, .accepts = is_package, .context = lookup
	};

	if (g_str_has_suffix(name, ".debug"))
		*strrchr(name, '.') = '\0';
	link.paths[1] = g_strconcat(name, ".dwp", NULL);
	link.paths[2] = file->program ? g_strconcat(file->program, ".dwp", NULL) : NULL;
	return finder_follow(lookup->search->finder, &link);
}

static bool is_split_file(const struct link *link, const struct symbol_file *file)
{
	const struct unit_lookup *lookup = link->context;
	g_auto(DebugSections) sections = {};

	return read_debug_sections(&sections, file, ".dwo", lookup->search->budget, NULL) &&
	       take_unit(lookup, &sections);
}

static const struct symbol_file *find_split_file(struct unit_lookup *lookup)
{
	const char *name = split_file_name(lookup->skeleton);
	const char *directory = *name == '/' ? NULL : die_string(lookup->skeleton, DW_AT_comp_dir);
	g_auto(Link) link = { lookup->search->file,
			      { g_build_filename(directory ?: "", name, NULL) },
			      g_strdup_printf("%016" PRIx64, lookup->id),
			      .accepts = is_split_file,
			      .context = lookup };

	return finder_follow(lookup->search->finder, &link);
}

bool open_split_unit(struct split_search *search, Dwarf_Die *skeleton, struct split_unit *unit_ret)
{
	struct unit_lookup lookup = { search, skeleton, .unit = unit_ret };

	*unit_ret = (struct split_unit){};
	if (dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &lookup.id, NULL, NULL))
		return false;
	if (dwarf_lowpc(skeleton, &unit_ret->bias))
		unit_ret->bias = 0;

	if (!search->package)
		search->package = find_package(&lookup);
	if (search->package && take_from_package(&lookup, search->package))
		unit_ret->file = search->package;
	else
		unit_ret->file = find_split_file(&lookup);
	return unit_ret->file;
}
