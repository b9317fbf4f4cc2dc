// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/observe.h"

#include <sys/utsname.h>

#include "host/profiler.h"
#include "symbols/notes.h"
#include "util/file.h"

#define MAX_NOTES (1 << 20)

static void note_text(struct kernel_facts *facts, const struct symbol_file *file)
{
	facts->text_start = symbol_list_address(file->list, "_stext");
	facts->text_end = symbol_list_address(file->list, "_etext");
	facts->found_by = g_strdup(file->path);
}

struct symbol_file *observe_xen(struct host *host, struct kernel_facts *facts, GError **error)
{
	struct symbol_list *list = host_xen_symbols(host, error);
	struct symbol_file *file;

	facts->build_id = host_xen_build_id(host);
	if (!list)
		return NULL;
	file = symbol_file_from_list("the running Xen", list);
	note_text(facts, file);
	return file;
}

struct symbol_file *observe_own_kernel(struct kernel_facts *facts, GError **error)
{
	g_autoptr(GBytes) notes = read_file("/sys/kernel/notes", MAX_NOTES, NULL);
	struct symbol_file *file = symbol_file_open("/proc/kallsyms", error);
	struct utsname system;

	if (notes)
		facts->build_id = find_build_id(
			cursor_over(g_bytes_get_data(notes, NULL), g_bytes_get_size(notes)));
	if (!uname(&system))
		facts->release = g_strdup(system.release);
	if (file)
		note_text(facts, file);
	return file;
}

struct image *xen_stubs_image(struct host *host)
{
	g_autoptr(Symtab) table = symtab_create();
	struct xenoprof2_info info;
	struct image *image;

	if (!profiler_get_info(host, &info, NULL))
		return NULL;
	symtab_append(table, 0, info.stubs_end - info.stubs_start, "[entry stubs]");
	image = image_create(IMAGE_MODULE, "xen", table, info.stubs_start);
	image->verified = true;
	return image;
}
