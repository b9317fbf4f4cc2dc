// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/directory_listing.h"

#include <fts.h>

#include "symbols/module_file.h"

#define MAX_ENTRIES 500000

static bool is_module_name(const char *name)
{
	const char *suffix = strchr(name, '.');

	return suffix && (!strcmp(suffix, ".ko") || g_str_has_prefix(suffix, ".ko."));
}

static void add_to_index(struct directory_listing *listing, GHashTable *index, const char *name,
			 char *path)
{
	GPtrArray *paths = g_hash_table_lookup(index, name);

	if (!paths) {
		paths = g_ptr_array_new();
		g_hash_table_insert(index, g_string_chunk_insert(listing->strings, name), paths);
	}
	g_ptr_array_add(paths, path);
}

static void add_file(struct directory_listing *listing, const FTSENT *entry)
{
	char *path = g_string_chunk_insert(listing->strings, entry->fts_path);
	g_autofree char *module =
		is_module_name(entry->fts_name) ? module_name_of_path(entry->fts_name) : NULL;

	add_to_index(listing, listing->by_name, entry->fts_name, path);
	if (module)
		add_to_index(listing, listing->modules, module, path);
	else
		g_ptr_array_add(listing->others, path);
}

static GHashTable *create_index(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
				     (GDestroyNotify)g_ptr_array_unref);
}

struct directory_listing *directory_listing_create(const char *directory)
{
	struct directory_listing *listing = g_new(struct directory_listing, 1);
	FTS *walk = fts_open((char *[]){ (char *)directory, NULL },
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
	const FTSENT *entry;

	*listing = (struct directory_listing){ g_ptr_array_new(), create_index(), create_index(),
					       g_string_chunk_new(1 << 16) };
	if (!walk)
		return listing;
	for (size_t count = 0; count < MAX_ENTRIES && (entry = fts_read(walk)); count++)
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
			add_file(listing, entry);
	fts_close(walk);
	return listing;
}

void directory_listing_destroy(struct directory_listing *listing)
{
	g_ptr_array_unref(listing->others);
	g_hash_table_unref(listing->modules);
	g_hash_table_unref(listing->by_name);
	g_string_chunk_free(listing->strings);
	g_free(listing);
}
