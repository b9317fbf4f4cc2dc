// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/names.h"

#include "symbols/demangle.h"
#include "symbols/lines.h"
#include "symbols/perf_code.h"

#define MAX_LISTED 200

struct image_lines {
	struct line_table *table; /* Borrowed, or NULL. */
	uint64_t bias; /* Subtract this from an address to get the address in the file. */
};

struct names {
	const struct symbol_choices *choices;
	const struct hypervisor_names *hypervisor;
	GStringChunk *strings;
	GHashTable *functions; /* By mangled name. */
	GHashTable *tables; /* By file. */
	GHashTable *images;
	GString *without_lines;
};

static void close_table(void *table)
{
	line_table_close(table);
}

struct names *names_create(const struct session_info *info, const struct symbol_choices *choices)
{
	struct names *names = g_new0(struct names, 1);

	names->choices = choices;
	names->hypervisor = hypervisor_names(info);
	names->strings = g_string_chunk_new(1 << 16);
	names->functions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	names->tables = g_hash_table_new_full(NULL, NULL, NULL, close_table);
	names->images = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	names->without_lines = g_string_new(NULL);
	return names;
}

void names_destroy(struct names *names)
{
	g_string_free(names->without_lines, true);
	g_hash_table_unref(names->images);
	g_hash_table_unref(names->tables);
	g_hash_table_unref(names->functions);
	g_string_chunk_free(names->strings);
	g_free(names);
}

const char *function_name(struct names *names, struct location location)
{
	const char *name = symtab_name(location.image->table, location.symbol);
	void *readable;

	if (name[0] != '_' || names->choices->no_demangle)
		return name;
	if (!g_hash_table_lookup_extended(names->functions, name, NULL, &readable)) {
		readable = demangle(name);
		g_hash_table_insert(names->functions, (void *)name, readable);
	}
	return readable ?: name;
}

const char *bracketed_mode(enum mode mode)
{
	static const char *const no_image[NR_MODES_AND_MARKS] = { "[xen]",	 "[kernel]",
								  "[user]",	 "[idle]",
								  "[cut short]", "[unseen]" };

	return no_image[mode];
}

const char *image_name(const struct names *names, struct location location, enum mode mode)
{
	if (location.image)
		return location.image->name;
	return mode == MODE_XEN ? names->hypervisor->image : bracketed_mode(mode);
}

const char *frame_name(struct names *names, struct location location, enum mode mode)
{
	const char *image = image_name(names, location, mode);
	g_autofree char *bracketed = NULL;

	if (location.symbol)
		return function_name(names, location);
	if (*image == '[')
		return image;
	bracketed = g_strconcat("[", image, "]", NULL);
	return g_string_chunk_insert_const(names->strings, bracketed);
}

static struct image_lines *open_lines(struct names *names, const struct kernel_facts *facts,
				      const struct image *image)
{
	const struct wanted_file wanted = image_file(image, facts, NEED_DWARF);
	const struct symbol_file *file =
		is_unplaced(image) ? NULL : finder_find(names->choices->finder, &wanted, NULL);
	struct image_lines *lines = g_new0(struct image_lines, 1);

	if (file) {
		if (!g_hash_table_contains(names->tables, file))
			g_hash_table_insert(names->tables, (void *)file,
					    line_table_open(names->choices->finder, file));
		lines->table = g_hash_table_lookup(names->tables, file);
		lines->bias = image_bias(image, file, facts);
	} else if (image->file && names->without_lines->len < MAX_LISTED &&
		   !strstr(names->without_lines->str, image->name)) {
		g_string_append_printf(names->without_lines, "%s%s",
				       names->without_lines->len ? ", " : "", image->name);
	}
	g_hash_table_insert(names->images, (void *)image, lines);
	return lines;
}

struct line_text source_line_of(struct names *names, const struct kernel_facts *facts,
				const struct image *image, uint64_t address)
{
	const struct image_lines *lines =
		g_hash_table_lookup(names->images, image) ?: open_lines(names, facts, image);
	struct line_text text = {};
	struct source_line line;

	if (lines->table && find_source_line(lines->table, address - lines->bias, &line)) {
		text.place = g_string_chunk_insert_const(names->strings, line.place);
		if (line.inlined)
			text.inlined = g_string_chunk_insert_const(names->strings, line.inlined);
		source_line_clear(&line);
	}
	return text;
}

const char *images_without_lines(const struct names *names)
{
	return names->without_lines->len ? names->without_lines->str : NULL;
}
