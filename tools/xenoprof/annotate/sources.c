// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/sources.h"

#include <sys/stat.h>

#include "symbols/elf_file.h"
#include "util/beneath.h"
#include "util/file.h"
#include "util/text.h"

#define TAB_WIDTH 8
#define MAX_PATH_BYTES 4096
#define MAX_ALL_SOURCE_BYTES (256 << 20)

struct sources {
	struct source_search search;
	GHashTable *files; /* By the file with the DWARF, the sysroot and the path. */
	size_t bytes;
};

static void destroy_file(void *data)
{
	struct source_file *file = data;

	g_clear_pointer(&file->lines, g_ptr_array_unref);
	g_free(file->found_at);
	g_free(file->path);
	g_free(file->name);
	g_free(file);
}

struct sources *sources_create(struct source_search search)
{
	struct sources *sources = g_new0(struct sources, 1);

	sources->search = search;
	sources->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, destroy_file);
	return sources;
}

void sources_destroy(struct sources *sources)
{
	g_hash_table_unref(sources->files);
	g_free(sources);
}

static bool is_named_like_source(const char *path)
{
	static const char *const suffixes[] = { "c",   "h",   "s",   "asm", "inc", "cc",  "cpp",
						"cxx", "c++", "hh",  "hpp", "hxx", "tcc", "inl",
						"ipp", "rs",  "go",  "zig", "d",   "ml",  "hs",
						"f",   "f90", "adb", "ads", "pas", "m",	  "swift",
						"y",   "l",   "pyx", "nim" };
	const char *dot = strrchr(path, '.');

	return dot && find_name(suffixes, G_N_ELEMENTS(suffixes), dot + 1) >= 0;
}

static GPtrArray *split_lines(char *text)
{
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

	for (const char *line; (line = next_text_line(&text));)
		g_ptr_array_add(lines, g_strndup(line, strnlen(line, MAX_LINE_BYTES)));
	return lines;
}

struct attempt {
	struct sources *sources;
	struct source_file *file;
	const struct symbol_file *dwarf;
};

static bool try_below(const struct attempt *attempt, const char *root, const char *path)
{
	auto_fd int fd = open_beneath(root, path, NULL);
	struct source_file *file = attempt->file;
	g_autofree char *bytes = NULL, *text = NULL;
	struct stat status, built;
	ssize_t size;

	if (fd < 0 || fstat(fd, &status) || !status.st_size || status.st_size > MAX_SOURCE_BYTES ||
	    attempt->sources->bytes > MAX_ALL_SOURCE_BYTES)
		return false;
	bytes = g_malloc(status.st_size);
	size = read(fd, bytes, status.st_size);
	if (size < 0 || !(text = decode_text(bytes, size)))
		return false;

	file->lines = split_lines(text);
	file->found_at = g_build_filename(root, path, NULL);
	file->is_newer = !stat(attempt->dwarf->path, &built) && status.st_mtime > built.st_mtime;
	attempt->sources->bytes += size + file->lines->len * 4 * sizeof(void *);
	return true;
}

/* The part of @path below @directory, with its leading slash, or NULL. */
static const char *path_below(const char *directory, const char *path)
{
	g_autofree char *root = g_canonicalize_filename(directory, "/");
	const char *start = root + (*directory != '/' || !root[1]);
	size_t size = strlen(start);

	return !strncmp(path, start, size) && path[size] == '/' ? path + size : NULL;
}

/* The longest tail of the path wins, since many files have one base name. */
static bool try_directories(const struct attempt *attempt)
{
	const struct source_search *search = &attempt->sources->search;
	const char *path = attempt->file->path;

	for (const char *tail = path; search->directories && tail; tail = strchr(tail + 1, '/')) {
		bool is_allowed = !search->prefixes || tail == path;

		for (char *const *prefix = search->prefixes; prefix && *prefix; prefix++)
			is_allowed |= path_below(*prefix, path) == tail;
		for (char *const *root = search->directories; is_allowed && *root; root++)
			if (try_below(attempt, *root, tail))
				return true;
	}
	return false;
}

/* An archive can claim any path for its files, so check that the file really is at its path. */
static char *own_directory(const struct symbol_file *file)
{
	g_autoptr(GBytes) bytes = g_file_test(file->path, G_FILE_TEST_IS_REGULAR) ?
					  read_file(file->path, 1 << 16, NULL) :
					  NULL;
	g_autoptr(Elf) elf = bytes ? open_elf(bytes, NULL) : NULL;
	g_autofree char *id = elf ? elf_build_id(elf) : NULL;

	return elf && !g_strcmp0(id, file->build_id) ? g_path_get_dirname(file->path) : NULL;
}

static bool try_where_it_was(const struct attempt *attempt)
{
	g_autofree char *here = g_get_current_dir(), *beside = own_directory(attempt->dwarf);
	const char *roots[] = { "/usr/src", "/usr/include", here, beside };

	for (size_t i = 0; i < G_N_ELEMENTS(roots) && roots[i]; i++) {
		const char *rest = path_below(roots[i], attempt->file->path);

		if (rest && strcmp(roots[i], "/") && try_below(attempt, roots[i], rest))
			return true;
	}
	return false;
}

static void read_source(const struct attempt *attempt, const char *sysroot)
{
	const char *path = attempt->file->path;

	if (attempt->sources->search.reads_nothing || !is_named_like_source(path) ||
	    strlen(path) > MAX_PATH_BYTES)
		return;
	if (try_directories(attempt) || (sysroot && try_below(attempt, sysroot, path)))
		return;

	/* A path in a guest's own file means nothing outside its sysroot. */
	if (!attempt->dwarf->sysroot)
		try_where_it_was(attempt);
}

/* The result has no "..".  It is relative if the build hid its directory. */
static char *whole_path(const struct source_place *place)
{
	g_autofree char *joined = g_build_filename(*place->name == '/' ? "" :
						   place->directory    ?:
									 "",
						   place->name, NULL);
	g_autofree char *path = g_canonicalize_filename(joined, "/");

	return g_strdup(path + (*joined != '/'));
}

const struct source_file *find_source(struct sources *sources, const struct source_place *place,
				      const struct symbol_file *dwarf, const char *sysroot)
{
	g_autofree char *path = whole_path(place);
	g_autofree char *key = g_strdup_printf("%p %p %s", dwarf, sysroot, path);
	struct source_file *file = g_hash_table_lookup(sources->files, key);

	if (file)
		return file;
	file = g_new0(struct source_file, 1);
	file->name = g_strdup(place->name);
	file->path = g_steal_pointer(&path);
	read_source(&(struct attempt){ sources, file, dwarf }, sysroot);
	g_hash_table_insert(sources->files, g_steal_pointer(&key), file);
	return file;
}

char *expand_tabs(const char *text)
{
	GString *out = g_string_new(NULL);

	for (; *text; text++) {
		if (*text == '\t')
			g_string_append_printf(out, "%*s", (int)(TAB_WIDTH - out->len % TAB_WIDTH),
					       "");
		else
			g_string_append_c(out, *text);
	}
	return g_strchomp(g_string_free(out, false));
}
