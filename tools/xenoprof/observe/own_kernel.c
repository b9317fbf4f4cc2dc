// SPDX-License-Identifier: GPL-2.0-or-later
/* The observer for the kernel that we run on, which lists its own symbols in /proc. */
#include <stdio.h>
#include <sys/utsname.h>

#include "observe/kcore.h"
#include "observe/observer.h"
#include "symbols/notes.h"
#include "unwind/orc.h"
#include "util/file.h"

#define MAX_SMALL_FILE (1 << 20)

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
	struct utsname system;

	if (observer->peek)
		observer->peek(observer, facts);
	facts->build_id = read_build_id("/sys/kernel/notes");
	if (!uname(&system))
		facts->release = g_strdup(system.release);
	if (!file)
		return NULL;
	note_text_bounds(facts, file);

	observer->kernel = kernel_landmarks(file->list, 0);
	observer->kcore = observer->kcore ?: kcore_open();
	return file;
}

/* A cache entry is from this boot, so its kernel is still running. */
static bool recognise_own_kernel(struct observer *observer,
				 G_GNUC_UNUSED const struct kernel_facts *facts)
{
	observer->kcore = observer->kcore ?: kcore_open();
	return true;
}

/* Moves one module's images out of @all.  BPF programs, which are listed like modules, get none. */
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

/* Reading /proc/kallsyms is slow, so it is read only when /proc/modules shows a new module. */
static void list_from_proc(struct observer *observer, GHashTable *known, GHashTable *loaded)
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

		/* A module that is still loading has code that is about to be freed. */
		if (g_hash_table_contains(known, identity)) {
			g_hash_table_insert(loaded, g_steal_pointer(&identity),
					    image_list_create());
		} else if (!strcmp(state, "Live")) {
			if (!is_fresh)
				symbol_file_unref(read_kallsyms(observer, NULL));
			is_fresh = true;
			g_hash_table_insert(loaded, g_steal_pointer(&identity),
					    take_images(observer->listed, name, build_id));
		}
	}
	g_clear_pointer(&observer->listed_when, g_free);
}

/* Each module load or unload makes a uevent.  Returns 0 if the count cannot be read. */
static uint64_t count_uevents(void)
{
	g_autofree char *text = NULL;

	return g_file_get_contents("/sys/kernel/uevent_seqnum", &text, NULL, NULL) ?
		       g_ascii_strtoull(text, NULL, 10) :
		       0;
}

static void list_again(GHashTable *known, GHashTable *loaded)
{
	GHashTableIter iterator;

	g_hash_table_iter_init(&iterator, known);
	for (void *identity; g_hash_table_iter_next(&iterator, &identity, NULL);)
		g_hash_table_insert(loaded, g_strdup(identity), image_list_create());
}

static bool list_own_modules(struct observer *observer, GHashTable *known, GHashTable *loaded,
			     G_GNUC_UNUSED bool *is_gone, G_GNUC_UNUSED GError **error)
{
	uint64_t uevents = count_uevents();

	if (uevents && uevents == observer->uevents) {
		list_again(known, loaded);
	} else if (!observer->kcore || !guest_modules_read(&observer->kernel, &observer->layout,
							   observer->kcore, known, loaded, NULL)) {
		g_hash_table_remove_all(loaded);
		list_from_proc(observer, known, loaded);
	}
	observer->uevents = uevents;
	return true;
}

static bool read_own_rules(struct observer *observer, struct image *image)
{
	return observer->kcore && orc_from_memory(image, observer->kcore);
}

const struct observer_ops own_kernel_observer = { .identify = identify_own_kernel,
						  .recognise = recognise_own_kernel,
						  .list_modules = list_own_modules,
						  .read_rules = read_own_rules };
