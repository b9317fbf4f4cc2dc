// SPDX-License-Identifier: GPL-2.0-or-later
/* The observer for Xen, which lists its own symbols by hypercall. */
#include "host/live_patch.h"
#include "recorder/host_observers.h"
#include "symbols/module_file.h"

static struct symbol_file *identify_xen(struct observer *observer, struct kernel_facts *facts,
					GError **error)
{
	struct symbol_list *list = host_xen_symbols(observer->host, error);
	struct symbol_file *file;

	facts->build_id = host_xen_build_id(observer->host);
	if (!list)
		return NULL;
	file = symbol_file_from_list("the running Xen", list);
	note_text_bounds(facts, file);
	return file;
}

/* A cache entry is from this boot, so its Xen is still running. */
static bool recognise_xen(G_GNUC_UNUSED struct observer *observer,
			  G_GNUC_UNUSED const struct kernel_facts *facts)
{
	return true;
}

/* Xen generates its entry stubs at run time, so no symbol file has them. */
static void add_stubs(GPtrArray *images, struct host *host)
{
	g_autoptr(Symtab) table = symtab_create();
	uint64_t start, end;

	host_xen_stubs(host, &start, &end);
	if (start == end)
		return;
	symtab_append(table, 0, end - start, "[entry stubs]");
	g_ptr_array_add(images, image_create(IMAGE_MODULE, "xen", table, start));
}

/* Xen does not list a live patch's symbols, so they come from the payload's file. */
static void add_live_patch(GPtrArray *images, struct host *host, uint64_t start)
{
	g_autofree char *path = live_patch_find(host);
	g_autoptr(SymbolFile) file = path ? symbol_file_open(path, NULL) : NULL;
	uint64_t first;
	g_autoptr(Symtab) table = file && file->elf ? module_symtab(file, &first) : NULL;

	if (table)
		g_ptr_array_add(images,
				image_create(IMAGE_MODULE, "xenoprof", table, start + first));
}

static bool list_xen_modules(struct observer *observer, GHashTable *known, GHashTable *loaded,
			     G_GNUC_UNUSED bool *is_gone, G_GNUC_UNUSED GError **error)
{
	uint64_t patch = host_xen_patch(observer->host);
	char *key = g_strdup_printf("stubs and %" PRIx64, patch);
	GPtrArray *images = image_list_create();

	add_stubs(images, observer->host);

	if (patch && !g_hash_table_contains(known, key))
		add_live_patch(images, observer->host, patch);
	g_hash_table_insert(loaded, key, images);
	return true;
}

const struct observer_ops xen_observer = { .identify = identify_xen,
					   .recognise = recognise_xen,
					   .list_modules = list_xen_modules };
