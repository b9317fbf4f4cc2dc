/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the files of a build that the user did not name: among the files already known, in the
 * user's --symbol-path, in the system's directories, and through debuginfod.
 */
#ifndef XENOPROF_SYMBOLS_FINDER_H
#define XENOPROF_SYMBOLS_FINDER_H

#include "symbols/links.h"

enum need { NEED_SYMBOLS, NEED_DWARF, NEED_CODE, NEED_ANY };

struct wanted_file {
	enum need need;
	const char *build_id; /* If NULL, only a module or an already known file can be found. */
	const char *release; /* This and the strings below may be NULL. */
	const char *module;
	const char *last_seen_at;
	const char *path, *sysroot; /* Of a program. */
	bool trusts_sysroot; /* The build-id is unknown, so any file at that path will do. */
};

/* A source of files, such as an archive.  It returns a new file, or NULL. */
typedef struct symbol_file *file_supplier(void *context, const struct wanted_file *wanted);

/* @search_path may be NULL. */
struct finder *finder_create(char *const *search_path, bool may_download);
void finder_destroy(struct finder *finder);
typedef struct finder Finder;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finder, finder_destroy)

/*
 * The finder keeps each file that it opens or finds, and opens none twice.  For a file without
 * symbols, it returns the debug file that .gnu_debuglink names.
 */
struct symbol_file *finder_open(struct finder *finder, const char *path, GError **error);
void finder_set_supplier(struct finder *finder, file_supplier *supplier, void *context);

/* Also looks among the copies that "perf record" keeps. */
void finder_use_perf_cache(struct finder *finder);

/* @found_by_ret may be NULL. */
const struct symbol_file *finder_find(struct finder *finder, const struct wanted_file *wanted,
				      const char **found_by_ret);

/* The file that @link points to, or NULL. */
const struct symbol_file *finder_follow(struct finder *finder, const struct link *link);

/* Tells the user why something in a found file is not used.  Duplicates are dropped. */
void finder_warn(struct finder *finder, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends copies of the warnings that @warnings does not have yet. */
void add_finder_warnings(GPtrArray *warnings, const struct finder *finder);

#define FOUND_IN_PERF_CACHE "perf's build-id cache"

/* Where "perf record" keeps a build's file called @name.  NULL for an invalid @build_id. */
char *perf_cache_path(const char *build_id, const char *name);

/* The places that it looks in, for a message. */
char *finder_describe(const struct finder *finder);

#endif
