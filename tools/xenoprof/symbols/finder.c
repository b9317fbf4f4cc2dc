// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/finder.h"

#include <dlfcn.h>
#include <fts.h>

#include "symbols/elf_file.h"
#include "symbols/module_file.h"
#include "symbols/unpack.h"
#include "util/beneath.h"
#include "util/file.h"
#include "util/progress.h"

#define DEBUG_ROOT "/usr/lib/debug"
#define MAX_ENTRIES 500000
#define MAX_BUILD_ID_DIGITS 128

/* The files below one directory that could be kernels or modules. */
struct shelf {
	GPtrArray *kernels;
	GHashTable *modules; /* By name: an array of paths. */
};

struct finder {
	char **search_path;
	bool may_download;
	file_supplier *supplier;
	void *supplier_context;

	GPtrArray *files; /* All that were opened or supplied. */
	GHashTable *by_path; /* With NULL for one that is of no use. */
	GHashTable *shelves; /* By directory. */
	GHashTable *failed_downloads;
	GHashTable *asked_of_supplier;
};

static void destroy_file(void *file)
{
	symbol_file_unref(file);
}

static void destroy_shelf(void *data)
{
	struct shelf *shelf = data;

	g_ptr_array_unref(shelf->kernels);
	g_hash_table_unref(shelf->modules);
	g_free(shelf);
}

struct finder *finder_create(char *const *search_path, bool may_download)
{
	struct finder *finder = g_new0(struct finder, 1);

	/* Absolute, since a collector leaves its directory. */
	finder->search_path =
		g_new0(char *, (search_path ? g_strv_length((char **)search_path) : 0) + 1);
	for (size_t i = 0; search_path && search_path[i]; i++)
		finder->search_path[i] = g_canonicalize_filename(search_path[i], NULL);
	finder->may_download = may_download && *(g_getenv("DEBUGINFOD_URLS") ?: "");
	finder->files = g_ptr_array_new_with_free_func(destroy_file);
	finder->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	finder->shelves = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, destroy_shelf);
	finder->failed_downloads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	finder->asked_of_supplier = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return finder;
}

void finder_destroy(struct finder *finder)
{
	g_hash_table_unref(finder->asked_of_supplier);
	g_hash_table_unref(finder->failed_downloads);
	g_hash_table_unref(finder->shelves);
	g_hash_table_unref(finder->by_path);
	g_ptr_array_unref(finder->files);
	g_strfreev(finder->search_path);
	g_free(finder);
}

void finder_set_supplier(struct finder *finder, file_supplier *supplier, void *context)
{
	finder->supplier = supplier;
	finder->supplier_context = context;
}

struct symbol_file *finder_open(struct finder *finder, const char *path, GError **error)
{
	struct symbol_file *file = g_hash_table_lookup(finder->by_path, path);

	if (file)
		return file;
	file = symbol_file_open(path, error);
	g_hash_table_insert(finder->by_path, g_strdup(path), file);
	if (file)
		g_ptr_array_add(finder->files, file);
	return file;
}

static bool file_meets_need(const struct symbol_file *file, enum need need)
{
	return need == NEED_DWARF ? file->has_dwarf :
	       need == NEED_CODE  ? file->has_code :
				    !file->is_stripped;
}

static bool is_wanted(const struct symbol_file *file, const struct wanted_file *wanted)
{
	if (!file || !file_meets_need(file, wanted->need))
		return false;
	if (wanted->build_id)
		return !g_strcmp0(file->build_id, wanted->build_id);
	return !g_strcmp0(file->path, wanted->last_seen_at) ||
	       (wanted->module && !g_strcmp0(file->module, wanted->module));
}

/* Rules out most files at far less cost than reading their symbols. */
static bool is_worth_opening(const char *path, const struct wanted_file *wanted)
{
	g_autoptr(GBytes) bytes =
		g_file_test(path, G_FILE_TEST_IS_REGULAR) ? read_file(path, 1 << 16, NULL) : NULL;
	g_autofree char *name = g_path_get_basename(path), *detail = NULL;
	g_autoptr(Elf) elf = NULL;

	if (!bytes)
		return false;
	if (is_bzimage(bytes)) {
		detail = bzimage_release(bytes);
		return wanted->need != NEED_DWARF &&
		       (!detail || !wanted->release || !strcmp(detail, wanted->release));
	}
	if (!is_elf(bytes))
		return is_compressed(bytes) && (wanted->module || g_str_has_prefix(name, "xen") ||
						g_str_has_prefix(name, "vmlinu"));

	elf = open_elf(bytes, NULL);
	detail = elf ? elf_build_id(elf) : NULL;
	return elf && (!wanted->build_id || !g_strcmp0(detail, wanted->build_id));
}

static struct symbol_file *open_found(struct finder *finder, const char *path)
{
	g_autoptr(GBytes) bytes = read_file(path, 1 << 16, NULL);
	struct symbol_file *file = bytes ? symbol_file_from_found(path, bytes) : NULL;

	g_hash_table_insert(finder->by_path, g_strdup(path), file);
	if (file)
		g_ptr_array_add(finder->files, file);
	return file;
}

static const struct symbol_file *try_path(struct finder *finder, const char *path,
					  const struct wanted_file *wanted)
{
	void *file = NULL;

	if (!g_hash_table_lookup_extended(finder->by_path, path, NULL, &file) &&
	    is_worth_opening(path, wanted))
		file = open_found(finder, path);
	return is_wanted(file, wanted) ? file : NULL;
}

static bool is_module_name(const char *name)
{
	const char *suffix = strchr(name, '.');

	return suffix && (!strcmp(suffix, ".ko") || g_str_has_prefix(suffix, ".ko."));
}

static void shelve(struct shelf *shelf, const FTSENT *entry)
{
	GPtrArray *paths = shelf->kernels;

	if (is_module_name(entry->fts_name)) {
		g_autofree char *name = module_name_of_path(entry->fts_name);

		paths = g_hash_table_lookup(shelf->modules, name);
		if (!paths) {
			paths = g_ptr_array_new_with_free_func(g_free);
			g_hash_table_insert(shelf->modules, g_steal_pointer(&name), paths);
		}
	}
	g_ptr_array_add(paths, g_strdup(entry->fts_path));
}

static const struct shelf *get_shelf(struct finder *finder, const char *directory)
{
	struct shelf *shelf = g_hash_table_lookup(finder->shelves, directory);
	const FTSENT *entry;
	FTS *walk;

	if (shelf)
		return shelf;
	shelf = g_new(struct shelf, 1);
	shelf->kernels = g_ptr_array_new_with_free_func(g_free);
	shelf->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					       (GDestroyNotify)g_ptr_array_unref);
	g_hash_table_insert(finder->shelves, g_strdup(directory), shelf);

	walk = fts_open((char *[]){ (char *)directory, NULL },
			FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
	if (!walk)
		return shelf;
	for (size_t count = 0; count < MAX_ENTRIES && (entry = fts_read(walk)); count++)
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
			shelve(shelf, entry);
	fts_close(walk);
	return shelf;
}

static const struct symbol_file *try_directory(struct finder *finder, const char *directory,
					       const struct wanted_file *wanted)
{
	const struct shelf *shelf = get_shelf(finder, directory);
	const GPtrArray *paths = wanted->module ?
					 g_hash_table_lookup(shelf->modules, wanted->module) :
					 shelf->kernels;
	const struct symbol_file *file = NULL;

	for (size_t i = 0; paths && i < paths->len && !file; i++)
		file = try_path(finder, paths->pdata[i], wanted);
	return file;
}

/* Both come from guests, and go into paths. */
static bool is_safe_build_id(const char *id)
{
	return id && strlen(id) > 2 && strlen(id) <= MAX_BUILD_ID_DIGITS &&
	       !id[strspn(id, "0123456789abcdef")];
}

static bool is_safe_release(const char *release)
{
	return release && g_ascii_isdigit(*release) && !strchr(release, '/');
}

static const struct symbol_file *try_build_id_tree(struct finder *finder, const char *root,
						   const struct wanted_file *wanted)
{
	g_autofree char *path = g_strdup_printf("%s/.build-id/%.2s/%s.debug", root,
						wanted->build_id, wanted->build_id + 2);

	return try_path(finder, path, wanted);
}

static const struct symbol_file *try_beneath(struct finder *finder, const char *path,
					     const struct wanted_file *wanted)
{
	g_autofree char *name = g_strconcat(wanted->sysroot, "/./", path, NULL);
	struct symbol_file *file = NULL;

	if (!g_hash_table_lookup_extended(finder->by_path, name, NULL, (void **)&file)) {
		auto_fd int fd = open_beneath(wanted->sysroot, path);
		g_autoptr(GMappedFile) mapping =
			fd >= 0 ? g_mapped_file_new_from_fd(fd, true, NULL) : NULL;
		g_autoptr(GBytes) bytes = mapping ? g_mapped_file_get_bytes(mapping) : NULL;

		/* Named for no file, or an archive would later open it without this care. */
		if (bytes && is_elf(bytes) && (file = symbol_file_from_found(name, bytes))) {
			g_free(file->path);
			file->path = g_strdup_printf("%s in %s", path, wanted->sysroot);
			g_ptr_array_add(finder->files, file);
		}
		g_hash_table_insert(finder->by_path, g_steal_pointer(&name), file);
	}
	return file && file_meets_need(file, wanted->need) &&
			       !g_strcmp0(file->build_id, wanted->build_id) ?
		       file :
		       NULL;
}

static const struct symbol_file *try_sysroot(struct finder *finder,
					     const struct wanted_file *wanted)
{
	const char *id = is_safe_build_id(wanted->build_id) ? wanted->build_id : "none";
	g_autofree char *by_id = g_strdup_printf(DEBUG_ROOT "/.build-id/%.2s/%s.debug", id, id + 2);
	g_autofree char *by_path = g_strdup_printf(DEBUG_ROOT "/%s.debug", wanted->path);
	g_autofree char *beside = g_strconcat(wanted->path, ".debug", NULL);

	return try_beneath(finder, by_id, wanted)	    ?:
		       try_beneath(finder, by_path, wanted) ?:
		       try_beneath(finder, beside, wanted)  ?:
		       try_beneath(finder, wanted->path, wanted);
}

static const struct symbol_file *try_system(struct finder *finder, const struct wanted_file *wanted)
{
	static const char *const by_release[] = { DEBUG_ROOT "/lib/modules", "/lib/modules" };
	const struct symbol_file *file = try_build_id_tree(finder, DEBUG_ROOT, wanted);

	if (file || wanted->path)
		return file;
	file = try_directory(finder, DEBUG_ROOT "/boot", wanted);

	for (size_t i = 0;
	     i < G_N_ELEMENTS(by_release) && is_safe_release(wanted->release) && !file; i++) {
		g_autofree char *directory = g_build_filename(by_release[i], wanted->release, NULL);

		if (g_file_test(directory, G_FILE_TEST_IS_DIR))
			file = try_directory(finder, directory, wanted);
	}
	return file ?: try_directory(finder, "/boot", wanted);
}

/* Loaded only when it is wanted, as it brings a whole HTTP client along. */
static char *download(const struct wanted_file *wanted)
{
	void *library = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_NODELETE);
	void *(*begin)(void) = library ? dlsym(library, "debuginfod_begin") : NULL;
	int (*find)(void *client, const char *id, int id_size, char **path_ret);
	void *client = begin ? begin() : NULL;
	void (*end)(void *client);
	char *path = NULL;

	if (!client)
		return NULL;
	find = dlsym(library, wanted->need == NEED_CODE ? "debuginfod_find_executable" :
							  "debuginfod_find_debuginfo");
	end = dlsym(library, "debuginfod_end");
	close_fd(&(int){ find(client, wanted->build_id, 0, &path) });
	end(client);
	return path;
}

static const struct symbol_file *try_debuginfod(struct finder *finder,
						const struct wanted_file *wanted)
{
	g_autofree char *request =
		g_strdup_printf("%s/%d", wanted->build_id, wanted->need == NEED_CODE);
	g_autofree char *path = NULL;

	if (!finder->may_download || g_hash_table_contains(finder->failed_downloads, request))
		return NULL;
	path = download(wanted);
	if (!path)
		g_hash_table_add(finder->failed_downloads, g_steal_pointer(&request));
	return path ? try_path(finder, path, wanted) : NULL;
}

/* What it gives may be stripped, or not what it is listed as. */
static struct symbol_file *try_supplier(struct finder *finder, const struct wanted_file *wanted)
{
	const char *name = wanted->build_id ?: wanted->last_seen_at;
	struct symbol_file *file;

	if (!finder->supplier || !name ||
	    !g_hash_table_add(finder->asked_of_supplier,
			      g_strdup_printf("%d/%s", wanted->need, name)))
		return NULL;
	file = finder->supplier(finder->supplier_context, wanted);
	if (file)
		g_ptr_array_add(finder->files, file);
	return is_wanted(file, wanted) ? file : NULL;
}

static const struct symbol_file *try_at_hand(struct finder *finder,
					     const struct wanted_file *wanted)
{
	struct symbol_file *file;

	/* A module of the same name may have been found for another domain, by its build-id. */
	for (size_t i = 0; i < finder->files->len; i++) {
		file = finder->files->pdata[i];
		if (is_wanted(file, wanted) &&
		    (wanted->build_id || !g_strcmp0(file->path, wanted->last_seen_at)))
			return file;
	}

	file = try_supplier(finder, wanted);
	if (file)
		return file;
	return wanted->build_id && wanted->last_seen_at ?
		       try_path(finder, wanted->last_seen_at, wanted) :
		       NULL;
}

const struct symbol_file *finder_find(struct finder *finder, const struct wanted_file *wanted,
				      const char **found_by_ret)
{
	STEP("looking for symbols", 0);
	const struct symbol_file *file =
		wanted->sysroot && wanted->path ? try_sysroot(finder, wanted) : NULL;
	const char *found_by = file ? "--sysroot" : "its build-id";
	bool has_id = is_safe_build_id(wanted->build_id);

	file = file ?: try_at_hand(finder, wanted);

	for (char **directory = finder->search_path;
	     *directory && !file && (has_id || wanted->module); directory++) {
		file = try_directory(finder, *directory, wanted);
		found_by = "--symbol-path";
	}
	if (!file && has_id) {
		file = try_system(finder, wanted);
		found_by = "its build-id";
	}
	if (!file && has_id) {
		file = try_debuginfod(finder, wanted);
		found_by = "debuginfod";
	}
	if (found_by_ret)
		*found_by_ret = found_by;
	return file;
}

char *finder_describe(const struct finder *finder)
{
	GString *places = g_string_new(NULL);

	for (char **directory = finder->search_path; *directory; directory++)
		g_string_append_printf(places, "%s, ", *directory);
	g_string_append(places, DEBUG_ROOT "/{.build-id,boot,lib/modules}, /lib/modules, /boot");
	if (finder->may_download)
		g_string_append(places, ", debuginfod (through libdebuginfod1)");
	return g_string_free(places, false);
}
