// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/links.h"

#include <limits.h>
#include <zlib.h>

#include "symbols/elf_file.h"
#include "util/cursor.h"
#include "util/text.h"

#define MAX_ID_BYTES 64
#define MAX_TAILS 64
#define DEBUG_SUP_VERSION 5

void link_clear(struct link *link)
{
	for (int i = 0; i < MAX_LINK_PATHS; i++)
		g_clear_pointer(&link->paths[i], g_free);
	g_clear_pointer(&link->id, g_free);
}

static char *read_id(struct cursor *c, uint64_t size)
{
	const uint8_t *bytes = size && size <= MAX_ID_BYTES ? cursor_bytes(c, size) : NULL;

	return bytes ? format_hex_bytes(bytes, size) : NULL;
}

/* Build-ids go first, as they survive tools that rewrite a debug file and leave the old CRC. */
static bool is_debug_file(const struct link *link, const struct symbol_file *file)
{
	struct cursor bytes = cursor_over_bytes(file->elf);

	if (link->from->build_id && file->build_id)
		return !strcmp(link->from->build_id, file->build_id);
	return crc32_z(0, bytes.next, cursor_left(&bytes)) == g_ascii_strtoull(link->id, NULL, 16);
}

bool read_debug_link(struct link *link, const struct symbol_file *from)
{
	struct cursor all = named_section_bytes(from, ".gnu_debuglink"), rest = all;
	const char *name = cursor_string(&rest);
	g_autofree char *directory = from->location ? g_path_get_dirname(from->location) : NULL;
	uint32_t crc;

	if (!name || !*name)
		return false;
	rest = cursor_at(all, (strlen(name) + 4) & ~3);
	crc = cursor_uint(&rest, 4);
	if (rest.failed)
		return false;
	*link = (struct link){ from,
			       { g_strdup(name), g_strconcat(".debug/", name, NULL),
				 g_strconcat(DEBUG_ROOT, directory ?: "", "/", name, NULL) },
			       g_strdup_printf("%08x", crc),
			       .accepts = is_debug_file };
	return true;
}

/* Returns the checksum.  Both files have .debug_sup, in which a flag marks the shared file. */
static char *read_debug_sup(const struct symbol_file *file, bool is_shared, const char **name_ret)
{
	struct cursor c = named_section_bytes(file, ".debug_sup");

	if (cursor_uint(&c, 2) != DEBUG_SUP_VERSION || cursor_uint(&c, 1) != is_shared)
		return NULL;
	*name_ret = cursor_string(&c);
	return read_id(&c, cursor_varint(&c));
}

static bool is_shared_file(const struct link *link, const struct symbol_file *file)
{
	const char *name;
	g_autofree char *checksum = read_debug_sup(file, true, &name);

	return !g_strcmp0(link->id, link->id_is_build_id ? file->build_id : checksum);
}

bool read_shared_link(struct link *link, const struct symbol_file *from)
{
	struct cursor c = named_section_bytes(from, ".gnu_debugaltlink");
	const char *name = cursor_string(&c);
	char *build_id = read_id(&c, cursor_left(&c));
	char *id = build_id ?: read_debug_sup(from, false, &name);

	if (id)
		*link = (struct link){
			from, { g_strdup(name) }, id, build_id, .accepts = is_shared_file
		};
	return id;
}

char *link_label(const struct link *link)
{
	g_autofree char *from = g_canonicalize_filename(link->from->path, "/");
	g_autofree char *name = g_path_get_basename(link->paths[0]);

	return link->id ? g_strdup_printf("%s -> %s (%s)", from, name, link->id) :
			  g_strconcat(from, " -> its package", NULL);
}

static struct symbol_file *try_beneath(const struct link *link, const char *root, const char *path)
{
	g_autoptr(SymbolFile) file = symbol_file_beneath(root, path, link->from->sysroot);

	return file && link->accepts(link, file) ? g_steal_pointer(&file) : NULL;
}

static struct symbol_file *try_path(const struct link *link, const char *directory,
				    const char *path)
{
	const char *sysroot = link->from->sysroot;
	g_autofree char *whole = g_build_filename(*path == '/' ? "" : directory, path, NULL);
	g_autofree char *plain = g_canonicalize_filename(whole, "/");
	struct symbol_file *file = NULL;
	int tails = 0;

	if (sysroot)
		file = try_beneath(link, sysroot, whole);
	else if (g_str_has_prefix(plain, DEBUG_ROOT "/"))
		file = try_beneath(link, DEBUG_ROOT, plain + strlen(DEBUG_ROOT));

	/* A build's files are often moved together, so each tail of the path may lie here. */
	for (const char *tail = plain; tail && !file && tails++ < MAX_TAILS;
	     tail = strchr(tail + 1, '/')) {
		g_autofree char *below = g_strconcat(directory, tail, NULL);

		if (sysroot)
			file = try_beneath(link, sysroot, below);
		else if (strcmp(directory, "/") || !strchr(tail + 1, '/'))
			file = try_beneath(link, directory, tail);
	}
	return file;
}

struct symbol_file *open_linked_file(const struct link *link)
{
	const char *location = link->from->location;
	g_autofree char *directory = location ? g_path_get_dirname(location) : NULL;
	struct symbol_file *file = NULL;

	for (char *const *path = link->paths; directory && *path && !file; path++)
		if (strlen(*path) < PATH_MAX)
			file = try_path(link, directory, *path);
	return file;
}
