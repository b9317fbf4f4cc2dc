// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/jit.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "util/beneath.h"
#include "util/file.h"
#include "util/text.h"

#define MAX_MAP_BYTES (16 << 20)
#define MAX_OPEN_MAPS 256
#define MAX_MAPS 4096

/* A map is sent whole each time, so a larger map waits until it has grown by a quarter. */
#define SMALL_MAP (16 << 10)

struct jit_map {
	struct image *program;
	int fd;
	off_t size_put;
};

struct jit_maps {
	struct stream *stream;
	uint32_t domain;
	GHashTable *by_pid;
	GPtrArray *programs; /* Kept to the end, since mappings outlast their pid. */
};

static void destroy_map(void *data)
{
	close(((struct jit_map *)data)->fd);
	g_free(data);
}

struct jit_maps *jit_maps_create(struct stream *stream, uint32_t domain)
{
	struct jit_maps maps = { stream, domain,
				 g_hash_table_new_full(NULL, NULL, NULL, destroy_map),
				 image_list_create() };

	return g_memdup2(&maps, sizeof(maps));
}

void jit_maps_destroy(struct jit_maps *maps)
{
	if (!maps)
		return;
	g_hash_table_unref(maps->by_pid);
	g_ptr_array_unref(maps->programs);
	g_free(maps);
}

struct jit_symbol {
	uint64_t start, end;
	const char *name; /* Its position in the text shows which symbol came later. */
};

static int compare_starts(const void *left, const void *right)
{
	const struct jit_symbol *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

struct symtab *parse_jit_map(char *text)
{
	g_autoptr(GArray) symbols = g_array_new(false, false, sizeof(struct jit_symbol));
	struct symtab *table = symtab_create();
	const struct jit_symbol *held = NULL;

	for (char *rest = text, *line; (line = next_text_line(&rest));) {
		struct jit_symbol symbol;
		int name_at;

		if (sscanf(line, "%" SCNx64 " %" SCNx64 " %n", &symbol.start, &symbol.end,
			   &name_at) != 2)
			continue;
		symbol.end += symbol.start;
		symbol.name = g_strchomp(line + name_at);
		if (*symbol.name && symbol.end > symbol.start)
			g_array_append_val(symbols, symbol);
	}
	g_array_sort(symbols, compare_starts);

	for (size_t i = 0; i <= symbols->len; i++) {
		const struct jit_symbol *next =
			i < symbols->len ? &g_array_index(symbols, struct jit_symbol, i) : NULL;

		if (held && (!next || next->start >= held->end))
			symtab_append(table, held->start, held->end - held->start, held->name);
		else if (held && held->name > next->name)
			continue;
		held = next;
	}
	return table;
}

static void refresh(struct jit_maps *maps, struct jit_map *map, bool is_urgent)
{
	g_autoptr(Symtab) table = NULL, none = NULL;
	g_autofree char *text = NULL;
	struct stat status;
	off_t size;

	if (fstat(map->fd, &status) ||
	    (size = MIN(status.st_size, MAX_MAP_BYTES)) == map->size_put ||
	    (!is_urgent && size > SMALL_MAP && size < map->size_put + map->size_put / 4))
		return;
	text = g_malloc0(size + 1);
	if (pread(map->fd, text, size, 0) < 0)
		return;
	map->size_put = size;
	program_set_symbols(map->program, table = parse_jit_map(text), 0, true);
	put_program_symbols(maps->stream, map->program);
	program_set_symbols(map->program, none = symtab_create(), 0, true);
}

/* In a container, the runtime names the file by the pid that it sees. */
static unsigned long innermost_pid(const char *directory, uint32_t pid)
{
	g_autofree char *path = g_strconcat(directory, "/status", NULL), *status = NULL;
	char *line;

	if (!g_file_get_contents(path, &status, NULL, NULL) ||
	    !(line = strstr(status, "\nNSpid:\t")))
		return pid;
	*strchrnul(++line, '\n') = '\0';
	return strtoul(strrchr(line, '\t'), NULL, 10);
}

struct image *jit_maps_find(struct jit_maps *maps, uint32_t pid)
{
	struct jit_map *map = g_hash_table_lookup(maps->by_pid, GUINT_TO_POINTER(pid));
	g_autofree char *directory = NULL, *root = NULL, *path = NULL;
	struct stat file, process;
	auto_fd int fd = -1;

	if (map || g_hash_table_size(maps->by_pid) == MAX_OPEN_MAPS ||
	    maps->programs->len == MAX_MAPS)
		return map ? map->program : NULL;

	directory = g_strdup_printf("/proc/%" PRIu32, pid);
	root = g_strconcat(directory, "/root", NULL);
	path = g_strdup_printf("/tmp/perf-%lu.map", innermost_pid(directory, pid));
	fd = open_beneath(root, path, NULL);
	/* Anyone can write to /tmp, so the file must belong to root or to the process's user. */
	if (fd < 0 || fstat(fd, &file) || stat(directory, &process) ||
	    (file.st_uid && file.st_uid != process.st_uid))
		return NULL;

	map = g_new(struct jit_map, 1);
	*map = (struct jit_map){ program_create(path), g_steal_fd(&fd), 0 };
	map->program->found_by = g_strdup(FOUND_LIVE);
	map->program->has_all_symbols = true;
	put_image(maps->stream, maps->domain, map->program);
	g_ptr_array_add(maps->programs, map->program);
	g_hash_table_insert(maps->by_pid, GUINT_TO_POINTER(pid), map);
	return map->program;
}

void jit_maps_refresh(struct jit_maps *maps, bool is_urgent)
{
	GHashTableIter iterator;
	void *map;

	g_hash_table_iter_init(&iterator, maps->by_pid);
	while (g_hash_table_iter_next(&iterator, NULL, &map))
		refresh(maps, map, is_urgent);
}

void jit_maps_forget(struct jit_maps *maps, uint32_t pid)
{
	struct jit_map *map = g_hash_table_lookup(maps->by_pid, GUINT_TO_POINTER(pid));

	if (map)
		refresh(maps, map, true);
	g_hash_table_remove(maps->by_pid, GUINT_TO_POINTER(pid));
}
