// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/finder.h"

#include "symbols/arm64_image.h"
#include "symbols/debuginfod.h"
#include "symbols/elf_file.h"
#include "symbols/directory_listing.h"
#include "symbols/unpack.h"
#include "util/file.h"
#include "util/progress.h"

#define MAX_BUILD_ID_DIGITS 128
#define MAX_WARNINGS 20

struct finder {
	char **search_path;
	bool may_download, uses_perf_cache;
	file_supplier *supplier;
	void *supplier_context;

	GPtrArray *files; /* All that were opened or supplied. */
	GHashTable *by_path; /* The value is NULL for an unusable file. */
	GHashTable *listings; /* By directory. */
	/* By the file whose link was followed; NULL if nothing was found. */
	GHashTable *debug_files;
	GHashTable *failed_downloads;
	GHashTable *asked_of_supplier;
	GPtrArray *warnings;
};

static void destroy_file(void *file)
{
	symbol_file_unref(file);
}

static void destroy_listing(void *listing)
{
	directory_listing_destroy(listing);
}

struct finder *finder_create(char *const *search_path, bool may_download)
{
	struct finder *finder = g_new0(struct finder, 1);

	/* Absolute, since the recorder has another working directory. */
	finder->search_path =
		g_new0(char *, (search_path ? g_strv_length((char **)search_path) : 0) + 1);
	for (size_t i = 0; search_path && search_path[i]; i++)
		finder->search_path[i] = g_canonicalize_filename(search_path[i], NULL);
	finder->may_download = may_download && *(g_getenv("DEBUGINFOD_URLS") ?: "");
	finder->files = g_ptr_array_new_with_free_func(destroy_file);
	finder->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	finder->listings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, destroy_listing);
	finder->debug_files = g_hash_table_new(NULL, NULL);
	finder->failed_downloads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	finder->asked_of_supplier = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	finder->warnings = g_ptr_array_new_with_free_func(g_free);
	return finder;
}

void finder_destroy(struct finder *finder)
{
	g_ptr_array_unref(finder->warnings);
	g_hash_table_unref(finder->asked_of_supplier);
	g_hash_table_unref(finder->failed_downloads);
	g_hash_table_unref(finder->debug_files);
	g_hash_table_unref(finder->listings);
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

void finder_use_perf_cache(struct finder *finder)
{
	finder->uses_perf_cache = true;
}

/* Takes @file, which may be NULL.  @key is for by_path, or NULL. */
static struct symbol_file *keep(struct finder *finder, const char *key, struct symbol_file *file)
{
	if (key)
		g_hash_table_insert(finder->by_path, g_strdup(key), file);
	if (file)
		g_ptr_array_add(finder->files, file);
	return file;
}

static bool file_meets_need(const struct symbol_file *file, enum need need)
{
	return need == NEED_ANY || (need == NEED_DWARF && file->has_dwarf) ||
	       (need == NEED_CODE && file->has_code) ||
	       (need == NEED_SYMBOLS && !file->is_stripped);
}

static const struct symbol_file *try_debug_link(struct finder *finder,
						const struct symbol_file *from, enum need need)
{
	g_auto(Link) link = {};
	const struct symbol_file *file = NULL;

	if (from &&
	    !g_hash_table_lookup_extended(finder->debug_files, from, NULL, (void **)&file)) {
		file = read_debug_link(&link, from) ? finder_follow(finder, &link) : NULL;
		g_hash_table_insert(finder->debug_files, (void *)from, (void *)file);
	}
	return file && file_meets_need(file, need) ? file : NULL;
}

/* Only a plain ELF file: a compressed file would be unpacked a second time, only to fail again. */
static bool may_have_debug_link(const char *path)
{
	g_autoptr(GBytes) bytes =
		g_file_test(path, G_FILE_TEST_IS_REGULAR) ? read_file(path, 1 << 16, NULL) : NULL;

	return bytes && is_elf(bytes);
}

struct symbol_file *finder_open(struct finder *finder, const char *path, GError **error)
{
	struct symbol_file *file = g_hash_table_lookup(finder->by_path, path);
	g_autoptr(GError) reason = NULL;

	if (file || (file = keep(finder, path, symbol_file_open(path, &reason))))
		return file;
	if (may_have_debug_link(path))
		file = (struct symbol_file *)try_debug_link(
			finder, keep(finder, NULL, symbol_file_open_found(path)), NEED_SYMBOLS);
	if (!file)
		g_propagate_error(error, g_steal_pointer(&reason));
	return file;
}

static bool is_wanted(const struct symbol_file *file, const struct wanted_file *wanted)
{
	/* One guest's file must not name another's code, whatever build-id it claims. */
	if (!file || !file_meets_need(file, wanted->need) ||
	    (file->sysroot && g_strcmp0(file->sysroot, wanted->sysroot)))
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
		return (wanted->need == NEED_SYMBOLS || wanted->need == NEED_CODE) &&
		       (!detail || !wanted->release || !strcmp(detail, wanted->release));
	}
	if (is_arm64_image(bytes) || is_zboot(bytes))
		return wanted->need == NEED_SYMBOLS || wanted->need == NEED_CODE;
	if (!is_elf(bytes))
		return is_compressed(bytes) &&
		       (wanted->module || g_str_has_prefix(name, "Image") ||
			g_str_has_prefix(name, "xen") || g_str_has_prefix(name, "vmlinu"));

	elf = open_elf(bytes, NULL);
	detail = elf ? elf_build_id(elf) : NULL;
	return elf && (!wanted->build_id || !g_strcmp0(detail, wanted->build_id));
}

static const struct symbol_file *try_path(struct finder *finder, const char *path,
					  const struct wanted_file *wanted)
{
	void *file = NULL;

	if (!g_hash_table_lookup_extended(finder->by_path, path, NULL, &file) &&
	    is_worth_opening(path, wanted))
		file = keep(finder, path, symbol_file_open_found(path));
	return is_wanted(file, wanted) ? file : NULL;
}

static const struct directory_listing *get_listing(struct finder *finder, const char *directory)
{
	struct directory_listing *listing = g_hash_table_lookup(finder->listings, directory);

	if (!listing)
		g_hash_table_insert(finder->listings, g_strdup(directory),
				    listing = directory_listing_create(directory));
	return listing;
}

static const struct symbol_file *try_directory(struct finder *finder, const char *directory,
					       const struct wanted_file *wanted)
{
	const struct directory_listing *listing = get_listing(finder, directory);
	const GPtrArray *paths = wanted->module ?
					 g_hash_table_lookup(listing->modules, wanted->module) :
					 listing->others;
	const struct symbol_file *file = NULL;

	for (size_t i = 0; paths && i < paths->len && !file; i++)
		file = try_path(finder, paths->pdata[i], wanted);
	return file;
}

/* Build-ids and releases come from guests, and go into paths. */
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
					     const struct wanted_file *wanted, enum need need)
{
	g_autofree char *key = g_strconcat(wanted->sysroot, "/./", path, NULL);
	struct symbol_file *file = NULL;

	if (!g_hash_table_lookup_extended(finder->by_path, key, NULL, (void **)&file))
		file = keep(finder, key, symbol_file_beneath(wanted->sysroot, path, true));
	if (!file || !file_meets_need(file, need) ||
	    (!wanted->trusts_sysroot && g_strcmp0(file->build_id, wanted->build_id)))
		return NULL;
	file->program = file->program ?: g_strdup(wanted->path);
	return file;
}

static const struct symbol_file *try_debug_files_beneath(struct finder *finder,
							 const struct wanted_file *wanted)
{
	const char *id = wanted->build_id;
	g_autofree char *by_id = g_strdup_printf(DEBUG_ROOT "/.build-id/%.2s/%s.debug", id, id + 2);
	const struct symbol_file *file = try_beneath(finder, by_id, wanted, wanted->need);

	for (int i = 0; i < 2 && wanted->path && !file; i++) {
		g_autofree char *path =
			g_strconcat(i ? "" : DEBUG_ROOT "/", wanted->path, ".debug", NULL);

		file = try_beneath(finder, path, wanted, wanted->need);
	}
	return file;
}

/* Without a build-id, only the program's own link can show that a debug file is of its build. */
static const struct symbol_file *try_sysroot(struct finder *finder,
					     const struct wanted_file *wanted)
{
	const struct symbol_file *file =
		is_safe_build_id(wanted->build_id) ? try_debug_files_beneath(finder, wanted) : NULL;

	if (file || !wanted->path)
		return file;
	file = try_beneath(finder, wanted->path, wanted, NEED_ANY);
	return file && file_meets_need(file, wanted->need) ?
		       file :
		       try_debug_link(finder, file, wanted->need);
}

static const struct symbol_file *try_system(struct finder *finder, const struct wanted_file *wanted)
{
	static const char *const by_release[] = { DEBUG_ROOT "/lib/modules", "/lib/modules" };
	const struct symbol_file *file = try_build_id_tree(finder, DEBUG_ROOT, wanted);

	if (file || wanted->path || wanted->need == NEED_ANY)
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

char *perf_cache_path(const char *build_id, const char *name)
{
	const char *chosen = g_getenv("PERF_BUILDID_DIR");

	if (!is_safe_build_id(build_id))
		return NULL;
	return g_strdup_printf("%s%s/.build-id/%.2s/%s/%s", chosen ?: g_get_home_dir(),
			       chosen ? "" : "/.debug", build_id, build_id + 2, name);
}

static const struct symbol_file *try_perf_cache(struct finder *finder,
						const struct wanted_file *wanted)
{
	static const char *const names[] = { "elf", "debug", "vdso" };
	const struct symbol_file *file = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(names) && !file; i++) {
		g_autofree char *path = perf_cache_path(wanted->build_id, names[i]);

		file = try_path(finder, path, wanted);
	}
	return file;
}

static const struct symbol_file *try_debuginfod(struct finder *finder,
						const struct wanted_file *wanted)
{
	g_autofree char *request =
		g_strdup_printf("%s/%d", wanted->build_id, wanted->need == NEED_CODE);
	g_autofree char *path = NULL;

	if (!finder->may_download || g_hash_table_contains(finder->failed_downloads, request))
		return NULL;
	path = download_build(wanted->build_id, wanted->need == NEED_CODE);
	if (!path)
		g_hash_table_add(finder->failed_downloads, g_steal_pointer(&request));
	return path ? try_path(finder, path, wanted) : NULL;
}

/* The supplier's file may be stripped, or differ from its listing, so it is checked. */
static struct symbol_file *try_supplier(struct finder *finder, const struct wanted_file *wanted)
{
	const char *name = wanted->build_id ?: wanted->last_seen_at;
	struct symbol_file *file;

	if (!finder->supplier || !name ||
	    !g_hash_table_add(finder->asked_of_supplier,
			      g_strdup_printf("%d/%s", wanted->need, name)))
		return NULL;
	file = keep(finder, NULL, finder->supplier(finder->supplier_context, wanted));
	return is_wanted(file, wanted) ? file : NULL;
}

static const struct symbol_file *try_known_files(struct finder *finder,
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

/* The debug file that a stripped file of the same build names. */
static const struct symbol_file *try_link_of_known_file(struct finder *finder,
							const struct wanted_file *wanted)
{
	struct wanted_file stripped = *wanted;

	if (wanted->need != NEED_SYMBOLS && wanted->need != NEED_DWARF)
		return NULL;
	stripped.need = NEED_CODE;
	return try_debug_link(finder, try_known_files(finder, &stripped), wanted->need);
}

const struct symbol_file *finder_find(struct finder *finder, const struct wanted_file *wanted,
				      const char **found_by_ret)
{
	STEP("looking for symbols", 0);
	const struct symbol_file *file = wanted->sysroot ? try_sysroot(finder, wanted) : NULL;
	const char *found_by = file ? "--sysroot" : "its build-id";
	bool has_id = is_safe_build_id(wanted->build_id);

	file = file ?: try_known_files(finder, wanted);

	for (char **directory = finder->search_path;
	     *directory && !file && (has_id || wanted->module); directory++) {
		file = try_directory(finder, *directory, wanted);
		found_by = "--symbol-path";
	}
	if (!file && has_id) {
		file = try_system(finder, wanted);
		found_by = "its build-id";
	}
	if (!file && has_id && finder->uses_perf_cache) {
		file = try_perf_cache(finder, wanted);
		found_by = FOUND_IN_PERF_CACHE;
	}
	if (!file) {
		file = try_link_of_known_file(finder, wanted);
		found_by = ".gnu_debuglink";
	}
	if (!file && has_id) {
		file = try_debuginfod(finder, wanted);
		found_by = "debuginfod";
	}
	if (found_by_ret)
		*found_by_ret = found_by;
	return file;
}

/*
 * Opens a file in the --symbol-path with the base name of one of the link's paths, or gives NULL.
 */
static struct symbol_file *open_by_base_name(struct finder *finder, const struct link *link)
{
	for (char **directory = finder->search_path; *directory; directory++) {
		for (char *const *path = link->paths; *path; path++) {
			g_autofree char *name = g_path_get_basename(*path);
			const GPtrArray *paths =
				g_hash_table_lookup(get_listing(finder, *directory)->by_name, name);

			for (size_t i = 0; paths && i < paths->len; i++) {
				g_autoptr(SymbolFile) file =
					symbol_file_open_found(paths->pdata[i]);

				if (file && file->elf && link->accepts(link, file))
					return g_steal_pointer(&file);
			}
		}
	}
	return NULL;
}

const struct symbol_file *finder_follow(struct finder *finder, const struct link *link)
{
	g_autofree char *label = link_label(link);
	struct wanted_file wanted = { NEED_ANY, link->id_is_build_id ? link->id : NULL,
				      .sysroot = link->from->sysroot };
	const struct symbol_file *known;
	struct symbol_file *file;

	wanted.last_seen_at = wanted.build_id ? NULL : label;
	known = try_known_files(finder, &wanted);
	if (known && known->elf && link->accepts(link, known))
		return known;

	file = open_linked_file(link) ?: open_by_base_name(finder, link);
	if (!file)
		return wanted.build_id ? finder_find(finder, &wanted, NULL) : NULL;
	g_free(file->path);
	file->path = g_steal_pointer(&label);
	file->program = g_strdup(link->from->sysroot ? link->from->location : NULL);
	return keep(finder, NULL, file);
}

static void add_once(GPtrArray *texts, const char *text)
{
	if (!g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
		g_ptr_array_add(texts, g_strdup(text));
}

void finder_warn(struct finder *finder, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	add_once(finder->warnings,
		 finder->warnings->len < MAX_WARNINGS ?
			 text :
			 "more files have DWARF that is not read; report fewer images");
}

void add_finder_warnings(GPtrArray *warnings, const struct finder *finder)
{
	for (size_t i = 0; i < finder->warnings->len; i++)
		add_once(warnings, finder->warnings->pdata[i]);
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
