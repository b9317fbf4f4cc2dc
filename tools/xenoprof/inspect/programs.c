// SPDX-License-Identifier: GPL-2.0-or-later
#include "inspect/programs.h"

#include "inspect/elf_copy.h"
#include "symbols/program_names.h"
#include "unwind/program_rules.h"
#include "util/beneath.h"
#include "util/file.h"

#define FROM_PAGE_CACHE "the guest's page cache"

struct guest_programs {
	bool is_own_domain;
	GTree *by_file; /* Not hashed, as the guest chooses the keys. */
	struct guest_program anonymous;
};

static int compare_files(const void *left, const void *right, G_GNUC_UNUSED void *unused)
{
	return memcmp(left, right, sizeof(struct cached_file));
}

static void destroy_program(void *program)
{
	image_unref(((struct guest_program *)program)->image);
	g_free(program);
}

struct guest_programs *guest_programs_create(bool is_own_domain)
{
	struct guest_programs programs = { is_own_domain,
					   g_tree_new_full(compare_files, NULL, NULL,
							   destroy_program),
					   { .image = program_create(ANONYMOUS_PATH) } };

	return g_memdup2(&programs, sizeof(programs));
}

void guest_programs_destroy(struct guest_programs *programs)
{
	g_tree_unref(programs->by_file);
	image_unref(programs->anonymous.image);
	g_free(programs);
}

static struct guest_program *add_program(struct guest_programs *programs, struct linux_view *view,
					 const struct cached_file *file, const char *path)
{
	g_auto(ElfCopy) copy = {};
	struct guest_program *program;
	struct image *image;

	elf_copy_init(&copy, view, file, ELF_HEADERS);
	if (view->budget < 0)
		return NULL;

	program = g_new0(struct guest_program, 1);
	program->file = *file;
	program->code = find_code_segments(copy.elf);
	program->image = image = program_create(path);
	image->build_id = copy.elf ? loaded_build_id(copy.elf) : NULL;
	image->verified = true;
	image->found_by = g_strdup(FROM_PAGE_CACHE);

	/* A session's reader opens image->file, so only our own domain may set it. */
	image->file = programs->is_own_domain && file->cache ? g_strdup(path) : NULL;

	/* Without code segments the load bias is unknown, so no sysroot copy may name its code. */
	image->has_all_symbols = !program->code.count;
	g_tree_insert(programs->by_file, &program->file, program);
	return program;
}

struct guest_program *find_guest_program(struct guest_programs *programs, struct linux_view *view,
					 uint64_t mm, const struct vma *vma)
{
	const struct cached_file file =
		vma->file ? identify_file(view, vma->cache) : identify_vdso(view, mm, vma->start);
	struct guest_program *program = g_tree_lookup(programs->by_file, &file);
	g_autofree char *path = NULL;

	if (view->budget < 0)
		return NULL;
	if (!file.cache && !file.bytes)
		return &programs->anonymous;
	if (program || g_tree_nnodes(programs->by_file) == MAX_PROGRAMS)
		return program;

	path = vma->file ? read_file_path(view, vma->file) : g_strdup(VDSO_PATH);
	return is_anonymous_path(path) ? &programs->anonymous :
					 add_program(programs, view, &file, path);
}

static struct image *read_tables(const struct image *program, Elf *elf, bool with_rules)
{
	struct image *tables = program_create(program->path);
	uint64_t base;
	g_autoptr(Symtab) table = read_program_table(elf, program->path, &base);

	program_set_symbols(tables, table, base, has_symbol_table(elf));
	if (with_rules)
		read_program_rules(tables, elf);
	return tables;
}

/* Unlike the page cache, the file is whole. */
static struct image *read_from_sysroot(const struct image *program, const char *sysroot,
				       bool with_rules)
{
	g_autofree char *real_path = NULL;
	auto_fd int fd = sysroot && program->build_id ?
				 open_beneath(sysroot, program->path, &real_path) :
				 -1;
	g_autoptr(Elf) elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	g_autofree char *id = elf ? loaded_build_id(elf) : NULL;

	return id && !strcmp(id, program->build_id) ? read_tables(program, elf, with_rules) : NULL;
}

struct image *read_guest_program(struct linux_view *view, const struct guest_program *program,
				 const char *sysroot, bool with_rules)
{
	struct image *tables =
		read_from_sysroot(program->image, program->image->file ? "/" : sysroot, with_rules);
	g_auto(ElfCopy) copy = {};

	if (tables)
		return tables;
	view_refresh(view);
	elf_copy_init(&copy, view, &program->file, ELF_TABLES);
	return copy.elf ? read_tables(program->image, copy.elf, with_rules) : NULL;
}
