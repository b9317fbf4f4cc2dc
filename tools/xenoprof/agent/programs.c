// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/programs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "symbols/elf_file.h"
#include "symbols/program_names.h"
#include "symbols/segments.h"
#include "unwind/program_rules.h"
#include "util/file.h"

#define DELETED " (deleted)"

struct program {
	struct image *image;
	char *identity;
	uint64_t inode;
	struct code_segments code;
	bool is_described, has_sent_rules;
};

struct programs {
	struct stream *stream;
	uint32_t domain;
	GHashTable *by_identity, *by_image;
	struct image *anonymous;
};

static void destroy_program(void *data)
{
	struct program *program = data;

	image_unref(program->image);
	g_free(program->identity);
	g_free(program);
}

struct programs *programs_create(struct stream *stream, uint32_t domain)
{
	struct programs *programs = g_new(struct programs, 1);

	*programs = (struct programs){
		stream,
		domain,
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, destroy_program),
		g_hash_table_new(NULL, NULL),
		program_create(ANONYMOUS_PATH),
	};
	elf_version(EV_CURRENT);
	put_image(stream, domain, programs->anonymous);
	return programs;
}

void programs_destroy(struct programs *programs)
{
	if (!programs)
		return;
	g_hash_table_unref(programs->by_image);
	g_hash_table_unref(programs->by_identity);
	image_unref(programs->anonymous);
	g_free(programs);
}

bool is_anonymous(const struct programs *programs, const struct image *program)
{
	return program == programs->anonymous;
}

/* The path alone will not do: the file may be in a container, deleted, or replaced. */
static char *locate_file(const char *path, uint64_t inode, const struct mapping *mapping,
			 struct search_pids via, char **identity_ret)
{
	for (size_t way = 0; way < 2 + G_N_ELEMENTS(via.pids); way++) {
		g_autofree char *place = NULL;
		struct stat status;

		if (way == 0)
			place = g_strdup_printf("/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64,
						via.pids[0], mapping->start, mapping->end);
		else if (way <= G_N_ELEMENTS(via.pids))
			place = g_strdup_printf("/proc/%" PRIu32 "/root%s", via.pids[way - 1],
						path);
		else
			place = g_strdup(path);
		if (stat(place, &status) || !S_ISREG(status.st_mode) || status.st_ino != inode)
			continue;

		*identity_ret =
			g_strdup_printf("%" PRIu64 " %ld.%ld %ld %s", inode, status.st_mtim.tv_sec,
					status.st_mtim.tv_nsec, status.st_size, path);
		return g_steal_pointer(&place);
	}
	return NULL;
}

/*
 * Reads rather than maps, since a file that shrank would raise SIGBUS.  Our own vDSO serves for all
 * processes.
 */
static Elf *open_program(const char *place, int *fd_ret)
{
	const Elf64_Ehdr *vdso = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!strcmp(place, VDSO_PATH))
		return vdso ? elf_memory((char *)vdso,
					 vdso->e_shoff + vdso->e_shnum * vdso->e_shentsize) :
			      NULL;
	*fd_ret = open(place, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	return *fd_ret < 0 ? NULL : elf_begin(*fd_ret, ELF_C_READ, NULL);
}

static struct program *add_program(struct programs *programs, const struct task_event *task,
				   const char *identity, const char *place)
{
	struct program *program = g_new0(struct program, 1);
	auto_fd int fd = -1;
	g_autoptr(Elf) elf = place ? open_program(place, &fd) : NULL;

	program->image = program_create(task->text);
	program->identity = g_strdup(identity);
	program->inode = task->inode;
	program->code = find_code_segments(elf);

	/* Without code segments the load bias is unknown, so no sysroot copy may name its code. */
	program->image->has_all_symbols = !program->code.count;
	program->is_described = program->has_sent_rules = !program->code.count;
	if (program->code.count)
		program->image->build_id = elf_build_id(elf);
	program->image->verified = true;
	program->image->found_by = g_strdup(FOUND_LIVE);

	put_image(programs->stream, programs->domain, program->image);
	g_hash_table_insert(programs->by_identity, program->identity, program);
	g_hash_table_insert(programs->by_image, program->image, program);
	return program;
}

void programs_identify(struct programs *programs, struct task_event *task, struct search_pids via)
{
	struct mapping *mapping = &task->event.mapping;
	g_autofree char *identity = NULL, *place = NULL;
	struct program *program;

	if (g_str_has_suffix(task->text, DELETED))
		task->text[strlen(task->text) - strlen(DELETED)] = '\0';

	if (!strcmp(task->text, VDSO_PATH) && mapping->start > UINT32_MAX) {
		place = g_strdup(VDSO_PATH);
	} else if (task->inode && !is_anonymous_path(task->text)) {
		place = locate_file(task->text, task->inode, mapping, via, &identity);
	} else {
		mapping->program = programs->anonymous;
		return;
	}

	identity = identity ?: g_strdup(task->text);
	program = g_hash_table_lookup(programs->by_identity, identity);
	if (!program && g_hash_table_size(programs->by_identity) < MAX_PROGRAMS)
		program = add_program(programs, task, identity, place);
	if (program) {
		mapping->program = program->image;
		mapping->bias = mapping_bias(&program->code, mapping->start, task->file_offset);
	}
}

static void add_symbols(struct image *image, Elf *elf)
{
	uint64_t base;
	g_autoptr(Symtab) table = read_program_table(elf, image->path, &base);
	g_autoptr(Symtab) both = symtab_overlay(table, base, image->table, image->base, &base);

	program_set_symbols(image, both, base, has_symbol_table(elf));
}

static void add_debug_file(struct image *image)
{
	const char *id = image->build_id;
	g_autofree char *path =
		id ? g_strdup_printf("/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2) : NULL;
	auto_fd int fd = -1;
	g_autoptr(Elf) elf = path ? open_program(path, &fd) : NULL;
	g_autofree char *own_id = elf ? elf_build_id(elf) : NULL;

	if (own_id && !strcmp(own_id, id) && has_symbol_table(elf))
		add_symbols(image, elf);
}

void programs_describe(struct programs *programs, const struct mapping *mapping,
		       struct search_pids via, bool with_rules)
{
	struct program *program = g_hash_table_lookup(programs->by_image, mapping->program);
	g_autofree char *identity = NULL, *place = NULL;
	struct image *image = mapping->program;
	auto_fd int fd = -1;
	g_autoptr(Elf) elf = NULL;
	g_autoptr(Symtab) none = NULL;

	if (!program || (with_rules ? program->has_sent_rules : program->is_described))
		return;
	place = program->inode ? locate_file(image->path, program->inode, mapping, via, &identity) :
				 g_strdup(VDSO_PATH);
	/* The file may still be found later, through another process that has it mapped. */
	if (!place || (identity && strcmp(identity, program->identity)) ||
	    !(elf = open_program(place, &fd)))
		return;

	if (!program->is_described) {
		add_symbols(image, elf);
		if (!image->has_all_symbols)
			add_debug_file(image);
		put_program_symbols(programs->stream, image);
	}
	if (with_rules && read_program_rules(image, elf))
		put_rules(programs->stream, image);
	program->is_described = true;
	program->has_sent_rules = with_rules;

	/* The tables have been sent, and the guest has better uses for the memory. */
	program_set_symbols(image, none = symtab_create(), 0, false);
	g_clear_pointer(&image->rules, g_array_unref);
}
