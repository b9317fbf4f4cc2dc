// SPDX-License-Identifier: GPL-2.0-or-later
/* Xen tells us its symbols itself. */
#include "recorder/host_observers.h"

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

/* The cache is of this boot. */
static bool recognise_xen(G_GNUC_UNUSED struct observer *observer,
			  G_GNUC_UNUSED const struct kernel_facts *facts)
{
	return true;
}

/* Xen generates its entry stubs at run time, so no symbol file has them. */
static bool list_xen_stubs(struct observer *observer, G_GNUC_UNUSED GHashTable *known,
			   GHashTable *loaded, G_GNUC_UNUSED bool *is_gone,
			   G_GNUC_UNUSED GError **error)
{
	g_autoptr(Symtab) table = symtab_create();
	uint64_t start, end;
	GPtrArray *images;

	host_xen_stubs(observer->host, &start, &end);
	symtab_append(table, 0, end - start, "[entry stubs]");
	images = image_list_create();
	g_ptr_array_add(images, image_create(IMAGE_MODULE, "xen", table, start));
	g_hash_table_insert(loaded, g_strdup("stubs"), images);
	return true;
}

const struct observer_ops xen_observer = { .identify = identify_xen,
					   .recognise = recognise_xen,
					   .list_modules = list_xen_stubs };
