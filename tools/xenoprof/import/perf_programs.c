// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_programs.h"

#include <sys/stat.h>

#include "import/perf_features.h"
#include "symbols/perf_code.h"
#include "symbols/segments.h"

struct program {
	struct image *image;
	uint64_t device, inode;
	struct code_segments code; /* Empty if its file was not found. */
};

struct perf_programs {
	const struct perf_file *file;
	struct finder *finder;
	int64_t recorded_ns;
	GPtrArray *list;
	GHashTable *by_identity, *by_image;
};

static void destroy_program(void *program)
{
	image_unref(((struct program *)program)->image);
	g_free(program);
}

struct perf_programs *perf_programs_create(const struct perf_file *file, struct finder *finder,
					   int64_t recorded_ns)
{
	const struct perf_programs programs = {
		.file = file,
		.finder = finder,
		.recorded_ns = recorded_ns,
		.list = g_ptr_array_new_with_free_func(destroy_program),
		.by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.by_image = g_hash_table_new(NULL, NULL),
	};

	return g_memdup2(&programs, sizeof(programs));
}

void perf_programs_destroy(struct perf_programs *programs)
{
	g_hash_table_unref(programs->by_image);
	g_hash_table_unref(programs->by_identity);
	g_ptr_array_unref(programs->list);
	g_free(programs);
}

struct image *perf_program_of(struct perf_programs *programs, const struct perf_mapping *mapping)
{
	bool is_anonymous = !strcmp(mapping->path, "//anon") || is_anonymous_path(mapping->path);
	const char *path = is_anonymous ? ANONYMOUS_PATH : mapping->path;
	uint64_t inode = is_anonymous ? 0 : mapping->inode;
	g_autofree char *identity =
		g_strdup_printf("%s %" PRIx64 " %s", mapping->build_id ?: "", inode, path);
	struct program *program = g_hash_table_lookup(programs->by_identity, identity);

	if (program)
		return program->image;
	program = g_new(struct program, 1);
	*program = (struct program){ .image = program_create(path),
				     .device = mapping->device,
				     .inode = inode };
	program->image->build_id = g_strdup(mapping->build_id);
	g_ptr_array_add(programs->list, program);
	g_hash_table_insert(programs->by_identity, g_steal_pointer(&identity), program);
	g_hash_table_insert(programs->by_image, program->image, program);
	return program->image;
}

/*
 * A pipe and a compressed file have no build-ids.  On overlayfs and btrfs, stat() gives another
 * device than the kernel records, so there the host's name must do.
 */
static bool is_the_recorded_file(const struct perf_programs *programs,
				 const struct program *program)
{
	const char *host = programs->file->host;
	struct stat status;

	if (!program->inode || *program->image->path != '/' || stat(program->image->path, &status))
		return false;
	return S_ISREG(status.st_mode) && status.st_ino == program->inode &&
	       (host ? !strcmp(host, g_get_host_name()) : status.st_dev == program->device) &&
	       status.st_ctim.tv_sec <= programs->recorded_ns / NS_PER_SECOND &&
	       status.st_ctim.tv_sec * (int64_t)NS_PER_SECOND + status.st_ctim.tv_nsec <=
		       programs->recorded_ns;
}

static void find_symbols(const struct perf_programs *programs, struct program *program)
{
	struct image *image = program->image;
	struct wanted_file wanted = { NEED_CODE, image->build_id, .path = image->path,
				      .last_seen_at = *image->path == '/' ? image->path : NULL };
	const char *found_by = "its path and inode";
	const struct symbol_file *file = NULL;
	g_autoptr(SymbolFile) local = NULL;
	g_autoptr(Elf) elf = NULL;

	if (image->build_id)
		file = finder_find(programs->finder, &wanted, &found_by);
	else if (is_the_recorded_file(programs, program))
		file = local = symbol_file_open_found(image->path);
	if (file && file->elf && (elf = open_elf(file->elf, NULL)))
		program->code = find_code_segments(elf);
	if (!program->code.count) {
		mark_as_by_offset(image);
		return;
	}
	add_symbols_of_file(image, file, found_by);
	image->build_id = image->build_id ?: g_strdup(file->build_id);

	wanted.need = NEED_SYMBOLS;
	wanted.build_id = image->build_id;
	if (!image->has_all_symbols && (file = finder_find(programs->finder, &wanted, &found_by)))
		add_symbols_of_file(image, file, found_by);
}

/*
 * The header has one build-id for a path.  If several files were there in turn, as when a program
 * is rebuilt, it is not known whose that is.
 */
static void take_build_ids_from_header(struct perf_programs *programs)
{
	g_autoptr(GHashTable) sole = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < programs->list->len; i++) {
		struct image *image = ((struct program *)programs->list->pdata[i])->image;

		g_hash_table_insert(sole, image->path,
				    g_hash_table_contains(sole, image->path) ? NULL : image);
	}
	for (size_t i = 0; i < programs->list->len; i++) {
		struct image *image = ((struct program *)programs->list->pdata[i])->image;

		if (!image->build_id && g_hash_table_lookup(sole, image->path))
			image->build_id =
				g_strdup(perf_build_id(programs->file, HOST_MACHINE, image->path));
	}
}

void perf_programs_put(struct perf_programs *programs, struct stream *stream, uint32_t domain)
{
	size_t count = 0, bytes = 0;

	take_build_ids_from_header(programs);
	for (size_t i = 0; i < programs->list->len; i++) {
		struct program *program = programs->list->pdata[i];

		if (!program->image->was_hit || count++ >= MAX_PROGRAMS)
			continue;
		/* Past the limit, a report still finds the symbols by the build-id. */
		if (bytes < MAX_GUEST_TABLE_BYTES)
			find_symbols(programs, program);
		else
			mark_as_by_offset(program->image);
		bytes += symtab_bytes(program->image->table);
		put_image(stream, domain, program->image);
		if (program->image->has_all_symbols)
			put_program_symbols(stream, program->image);
	}
}

uint64_t perf_mapping_bias(const struct perf_programs *programs, const struct mapping *mapping)
{
	const struct program *program = g_hash_table_lookup(programs->by_image, mapping->program);

	return program->code.count ? mapping_bias(&program->code, mapping->start,
						  mapping->start - mapping->bias) :
				     mapping->bias;
}
