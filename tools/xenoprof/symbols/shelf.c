// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/shelf.h"

#include <fts.h>

#include "symbols/module_file.h"

#define MAX_ENTRIES 500000

static bool is_module_name(const char *name)
{
	const char *suffix = strchr(name, '.');

	return suffix && (!strcmp(suffix, ".ko") || g_str_has_prefix(suffix, ".ko."));
}

static void file_under(struct shelf *shelf, GHashTable *index, const char *name, char *path)
{
	GPtrArray *paths = g_hash_table_lookup(index, name);

	if (!paths) {
		paths = g_ptr_array_new();
		g_hash_table_insert(index, g_string_chunk_insert(shelf->strings, name), paths);
	}
	g_ptr_array_add(paths, path);
}

static void shelve(struct shelf *shelf, const FTSENT *entry)
{
	char *path = g_string_chunk_insert(shelf->strings, entry->fts_path);
	g_autofree char *module =
		is_module_name(entry->fts_name) ? module_name_of_path(entry->fts_name) : NULL;

	file_under(shelf, shelf->by_name, entry->fts_name, path);
	if (module)
		file_under(shelf, shelf->modules, module, path);
	else
		g_ptr_array_add(shelf->others, path);
}

static GHashTable *create_index(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
				     (GDestroyNotify)g_ptr_array_unref);
}

struct shelf *shelf_create(const char *directory)
{
	struct shelf *shelf = g_new(struct shelf, 1);
	FTS *walk = fts_open((char *[]){ (char *)directory, NULL },
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
	const FTSENT *entry;

	*shelf = (struct shelf){ g_ptr_array_new(), create_index(), create_index(),
				 g_string_chunk_new(1 << 16) };
	if (!walk)
		return shelf;
	for (size_t count = 0; count < MAX_ENTRIES && (entry = fts_read(walk)); count++)
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
			shelve(shelf, entry);
	fts_close(walk);
	return shelf;
}

void shelf_destroy(struct shelf *shelf)
{
	g_ptr_array_unref(shelf->others);
	g_hash_table_unref(shelf->modules);
	g_hash_table_unref(shelf->by_name);
	g_string_chunk_free(shelf->strings);
	g_free(shelf);
}
