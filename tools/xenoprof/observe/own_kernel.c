// SPDX-License-Identifier: GPL-2.0-or-later
/* Xen and the kernel that we run on tell us their symbols themselves. */
#include <stdio.h>
#include <sys/utsname.h>

#include "record/observer.h"
#include "symbols/notes.h"
#include "util/file.h"

#define MAX_SMALL_FILE (1 << 20)

static void note_text(struct kernel_facts *facts, const struct symbol_file *file)
{
	facts->text_start = symbol_list_address(file->list, "_stext");
	facts->text_end = symbol_list_address(file->list, "_etext");
	facts->found_by = g_strdup(file->path);
}

static struct symbol_file *identify_xen(struct observer *observer, struct kernel_facts *facts,
					GError **error)
{
	struct symbol_list *list = host_xen_symbols(observer->host, error);
	struct symbol_file *file;

	facts->build_id = host_xen_build_id(observer->host);
	if (!list)
		return NULL;
	file = symbol_file_from_list("the running Xen", list);
	note_text(facts, file);
	return file;
}

/* Xen generates its entry stubs at run time, so no symbol file has them. */
static bool list_xen_stubs(struct observer *observer, G_GNUC_UNUSED GHashTable *known,
			   GHashTable *loaded, G_GNUC_UNUSED bool *is_gone, GError **error)
{
	g_autoptr(Symtab) table = symtab_create();
	struct xenoprof2_info info;
	GPtrArray *images;

	if (!profiler_get_info(observer->host, &info, error))
		return false;
	symtab_append(table, 0, info.stubs_end - info.stubs_start, "[entry stubs]");
	images = image_list_create();
	g_ptr_array_add(images, image_create(IMAGE_MODULE, "xen", table, info.stubs_start));
	g_hash_table_insert(loaded, g_strdup("stubs"), images);
	return true;
}

const struct observer_ops xen_observer = { .identify = identify_xen,
					   .list_modules = list_xen_stubs };

static char *read_build_id(const char *path)
{
	g_autoptr(GBytes) notes = read_file(path, MAX_SMALL_FILE, NULL);

	return notes ? find_build_id(cursor_over_bytes(notes)) : NULL;
}

static char *read_proc_modules(void)
{
	char *text = NULL;

	return g_file_get_contents("/proc/modules", &text, NULL, NULL) ? text : g_strdup("");
}

static struct symbol_file *read_kallsyms(struct observer *observer, GError **error)
{
	const struct placement how = { .found_by = FOUND_LIVE, .is_live = true };
	struct symbol_file *file;

	g_free(observer->listed_when);
	observer->listed_when = read_proc_modules();
	file = symbol_file_open("/proc/kallsyms", error);
	g_clear_pointer(&observer->listed, g_ptr_array_unref);
	observer->listed = file ? listed_modules(file, how) : image_list_create();
	return file;
}

static struct symbol_file *identify_own_kernel(struct observer *observer,
					       struct kernel_facts *facts, GError **error)
{
	struct symbol_file *file = read_kallsyms(observer, error);
	struct xenoprof2_peek peek;
	struct utsname system;

	peek_at_kernel(observer, facts, &peek);
	facts->build_id = read_build_id("/sys/kernel/notes");
	if (!uname(&system))
		facts->release = g_strdup(system.release);
	if (file)
		note_text(facts, file);
	return file;
}

/* The images of one module.  BPF programs, which are listed like modules, get none. */
static GPtrArray *take_images(GPtrArray *all, const char *name, const char *build_id)
{
	GPtrArray *images = image_list_create();

	for (size_t i = all->len; i--;) {
		struct image *image = all->pdata[i];

		if (strcmp(image->name, name))
			continue;
		image->build_id = g_strdup(build_id);
		g_ptr_array_add(images, g_ptr_array_steal_index_fast(all, i));
	}
	return images;
}

/* Reading /proc/kallsyms is slow, so that waits until /proc/modules shows a new one. */
static bool list_own_modules(struct observer *observer, GHashTable *known, GHashTable *loaded,
			     G_GNUC_UNUSED bool *is_gone, G_GNUC_UNUSED GError **error)
{
	g_autofree char *text = read_proc_modules();
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	bool is_fresh = !g_strcmp0(text, observer->listed_when);

	for (char **line = lines; *line; line++) {
		g_autofree char *notes = NULL, *build_id = NULL, *identity = NULL;
		char name[64], state[16];
		uint64_t address;

		if (sscanf(*line, "%63s %*s %*s %*s %15s %" SCNx64, name, state, &address) != 3 ||
		    !address)
			continue;
		notes = g_strdup_printf("/sys/module/%s/notes/.note.gnu.build-id", name);
		build_id = read_build_id(notes);
		identity = g_strdup_printf("%s %" PRIx64 " %s", name, address, build_id ?: "");

		/* One that is still loading has code that is about to be freed. */
		if (g_hash_table_contains(known, identity)) {
			g_hash_table_insert(loaded, g_steal_pointer(&identity),
					    image_list_create());
		} else if (!strcmp(state, "Live")) {
			if (!is_fresh)
				symbol_file_destroy(read_kallsyms(observer, NULL));
			is_fresh = true;
			g_hash_table_insert(loaded, g_steal_pointer(&identity),
					    take_images(observer->listed, name, build_id));
		}
	}
	g_clear_pointer(&observer->listed_when, g_free);
	return true;
}

const struct observer_ops own_kernel_observer = { .identify = identify_own_kernel,
						  .list_modules = list_own_modules };
