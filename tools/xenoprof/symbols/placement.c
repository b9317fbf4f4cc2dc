// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/placement.h"

#include "symbols/module_file.h"
#include "symbols/naming.h"
#include "symbols/slide.h"

#define MODULE_ALIGNMENT 4096

#define OR_FORCE ", or insist with --force-symbols"
#define MISMATCH_REMEDY "name the right file" OR_FORCE

void kernel_facts_clear(struct kernel_facts *facts)
{
	g_free(facts->build_id);
	g_free(facts->release);
	g_free(facts->found_by);
	*facts = (struct kernel_facts){};
}

bool check_file_kind(const struct symbol_file *file, bool for_xen, bool force, GError **error)
{
	const char *wanted = for_xen ? "xen-syms" : "the domain's vmlinux";

	if (file->kind == FILE_MODULE)
		return !for_xen ||
		       fail(error, "%s is a module or an object file; name %s", file->path, wanted);
	if (!force && file->kind == FILE_PROGRAM)
		return fail(error, "%s is an ordinary program; name %s" OR_FORCE, file->path,
			    wanted);
	if (!force && for_xen && file->kind == FILE_LINUX)
		return fail(error, "%s is Linux, not Xen; give it to --vmlinux" OR_FORCE,
			    file->path);
	if (!force && !for_xen && file->kind == FILE_XEN)
		return fail(error, "%s is Xen, not a kernel; give it to --xen" OR_FORCE,
			    file->path);
	if (!symbol_list_has_code(file->list))
		return fail(error, "%s names no function of a kernel; name %s", file->path, wanted);
	return true;
}

bool check_file_machine(const struct symbol_file *file, const char *machine, GError **error)
{
	return !file->arch || file->arch == architecture_by_name(machine) ||
	       fail(error, "%s is for %s, but the session is from %s; " MISMATCH_REMEDY, file->path,
		    file->arch->name, machine);
}

static bool check_build_id(const struct symbol_file *file, const char *build_id, GError **error)
{
	return !file->build_id || !build_id || !strcmp(file->build_id, build_id) ||
	       fail(error, "%s has build-id %s, but what ran has %s; " MISMATCH_REMEDY, file->path,
		    file->build_id, build_id);
}

static bool check_identity(const struct symbol_file *file, const struct kernel_facts *facts,
			   struct slide slide, GError **error)
{
	if (file->build_id && facts->build_id)
		return check_build_id(file, facts->build_id, error);
	if (slide.match == MATCH_OTHER_BUILD)
		return fail(error, "%s is laid out unlike the build that ran; " MISMATCH_REMEDY,
			    file->path);
	if (slide.match == MATCH_NO_ANCHOR)
		return fail(
			error,
			"the kernel was moved, and %s has none of _stext, _text and _etext to place it by; name its whole map" OR_FORCE,
			file->path);
	return true;
}

static char *image_name(const struct symbol_file *file, const struct kernel_facts *facts)
{
	if (!file->is_map)
		return g_path_get_basename(file->path);
	if (file->kind == FILE_XEN)
		return g_strdup("xen");
	return facts->release ? g_strconcat("vmlinux-", facts->release, NULL) : g_strdup("vmlinux");
}

static struct image *create_image(enum image_kind kind, const char *name, struct symtab *table,
				  uint64_t base, const struct symbol_file *file,
				  const char *running_id, struct placement how)
{
	struct image *image = image_create(kind, name, table, base);

	image->file = g_strdup(file->path);
	image->found_by = g_strdup(how.found_by);
	image->build_id = g_strdup(how.is_live ? running_id : file->build_id);
	image->verified = how.is_live || (running_id && !g_strcmp0(file->build_id, running_id));
	return image;
}

struct image *place_file(const struct symbol_file *file, const struct kernel_facts *facts,
			 struct placement how, GError **error)
{
	struct slide slide = measure_slide(file, facts);
	g_autofree char *name = image_name(file, facts);
	struct symtab *table;
	struct image *image;
	uint64_t base;

	if (!how.force && !check_identity(file, facts, slide, error))
		return NULL;

	table = symbol_file_table(file, &base);
	image = create_image(IMAGE_MAIN, name, table, base + slide.bytes, file, facts->build_id,
			     how);
	image->slide = slide.bytes + slide_in_map(file);
	image->slide_found_by = describe_slide(slide, facts);
	return image;
}

struct image *find_and_place(struct finder *finder, const struct kernel_facts *facts)
{
	const struct wanted_file wanted = { .build_id = facts->build_id,
					    .release = facts->release };
	struct placement how = {};
	const struct symbol_file *file =
		facts->build_id ? finder_find(finder, &wanted, &how.found_by) : NULL;

	/* A guest can claim any build-id, so check that the file is a kernel. */
	if (!file || file->kind == FILE_MODULE || file->kind == FILE_PROGRAM)
		return NULL;
	return place_file(file, facts, how, NULL);
}

struct image *place_module(const struct symbol_file *file, uint64_t address, const char *build_id,
			   struct placement how, GError **error)
{
	g_autoptr(Symtab) table = NULL;
	struct image *image;
	uint64_t first;

	if (!how.force && !check_build_id(file, build_id, error))
		return NULL;
	table = module_symtab(file, &first);
	image = create_image(IMAGE_MODULE, file->module, table, address + first, file, build_id,
			     how);
	image->start = address;
	return image;
}

/* From Linux 6.4 a module's parts lie apart, so each run of its symbols is an image. */
GPtrArray *listed_modules(const struct symbol_file *file, struct placement how)
{
	const struct symbol_list *list = file->list;
	GPtrArray *images = image_list_create();

	for (size_t first = 0, end; list->has_modules && first < list->symbols->len; first = end) {
		const char *module = symbol_list_at(list, first)->module;
		g_autoptr(Symtab) table = NULL;
		struct image *image;
		uint64_t base;

		for (end = first + 1; end < list->symbols->len; end++)
			if (symbol_list_at(list, end)->module != module)
				break;
		if (!module || images->len == MAX_MODULES)
			continue;

		table = symtab_from_list(list, first, end, module, &base);
		if (!table->count)
			continue;
		image = create_image(IMAGE_MODULE, module, table, base, file, NULL, how);
		image->start &= -(uint64_t)MODULE_ALIGNMENT;
		g_ptr_array_add(images, image);
	}
	return images;
}

bool is_of_this_boot(const struct symbol_file *file, const struct kernel_facts *facts)
{
	return !measure_slide(file, facts).bytes;
}

struct wanted_file image_file(const struct image *image, const struct kernel_facts *facts,
			      enum need need)
{
	bool is_module = image->kind == IMAGE_MODULE;

	return (struct wanted_file){
		.need = need,
		.build_id = image->build_id		      ?:
				    image->kind == IMAGE_MAIN ? facts->build_id :
								NULL,
		.release = facts->release,
		.module = is_module ? image->name : NULL,
		.last_seen_at = image->file,
		.path = image->path,
		.sysroot = image->sysroot,
	};
}

uint64_t image_bias(const struct image *image, const struct symbol_file *file,
		    const struct kernel_facts *facts)
{
	if (image->kind == IMAGE_PROGRAM)
		return image->slide;
	if (image->kind == IMAGE_MODULE)
		return image->start;
	return file->list->symbols->len ? measure_slide(file, facts).bytes : image->slide;
}

void note_text_bounds(struct kernel_facts *facts, const struct symbol_file *file)
{
	facts->text_start = symbol_list_address(file->list, "_stext");
	facts->text_end = symbol_list_address(file->list, "_etext");
	facts->found_by = g_strdup(file->path);
}
