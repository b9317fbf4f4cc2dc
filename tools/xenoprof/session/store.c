// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "util/file.h"
#include "util/leftovers.h"

#define MAX_NAME_LENGTH 200
#define MAX_NAMES_IN_ERROR 20

static char *session_path(struct session_name session)
{
	g_autofree char *file = g_strconcat(session.name, SESSION_SUFFIX, NULL);

	return g_build_filename(session.dir, file, NULL);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *list_sessions(const char *path)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
	const char *file;

	while (dir && (file = g_dir_read_name(dir)))
		if (g_str_has_suffix(file, SESSION_SUFFIX))
			g_ptr_array_add(names,
					g_strndup(file, strlen(file) - strlen(SESSION_SUFFIX)));

	g_ptr_array_sort(names, compare_names);
	if (names->len > MAX_NAMES_IN_ERROR) {
		g_ptr_array_set_size(names, MAX_NAMES_IN_ERROR);
		g_ptr_array_add(names, g_strdup("..."));
	}
	g_ptr_array_add(names, NULL);
	return g_strjoinv(", ", (char **)names->pdata);
}

char *store_find(struct session_name session, GError **error)
{
	g_autofree char *path = session_path(session);
	g_autofree char *names = NULL;

	/* With EACCES, opening the file will report the error. */
	if (!access(path, F_OK) || errno == EACCES)
		return g_steal_pointer(&path);
	if (g_file_test(session.name, G_FILE_TEST_IS_REGULAR))
		return g_strdup(session.name);

	names = list_sessions(session.dir);
	if (g_file_test(session.name, G_FILE_TEST_IS_DIR) && strchr(session.name, '/'))
		return fail_null(
			error,
			"%s is a directory; give it to --session-dir, or choose a session in %s: %s",
			session.name, session.dir, *names ? names : "(none)");
	if (*names)
		return fail_null(error, "no session \"%s\" in %s; choose one with --session: %s",
				 session.name, session.dir, names);
	return fail_null(
		error,
		"no session in %s; make one with \"xenoprof record\", or name another --session-dir",
		session.dir);
}

static bool open_draft(struct draft *draft, GError **error)
{
	g_autofree char *dir = g_path_get_dirname(draft->path);
	g_autofree char *temporary = g_build_filename(dir, ".draft-XXXXXX", NULL);

	/* A session has every tenant's kernel addresses in it. */
	if (g_mkdir_with_parents(dir, 0700))
		return fail_file(error, "create", dir);
	draft->fd = g_mkstemp_full(temporary, O_WRONLY | O_APPEND | O_CLOEXEC, 0600);
	if (draft->fd < 0)
		return fail_file(error, "write in", dir);
	draft->temporary_path = g_steal_pointer(&temporary);
	leftover_add(draft->temporary_path);
	return true;
}

bool draft_init(struct draft *draft, struct session_name session, GError **error)
{
	g_autofree char *path = session.dir ? session_path(session) : g_strdup(session.name);
	struct stat status;

	*draft = (struct draft){ .fd = -1, .path = g_canonicalize_filename(path, NULL) };
	if (!session.dir && !lstat(draft->path, &status))
		return fail(error, "%s is there already; remove it, or choose another name", path);
	if (session.dir &&
	    (!*session.name || strchr(session.name, '/') || strlen(session.name) > MAX_NAME_LENGTH))
		return fail_usage(
			error,
			"\"%s\" cannot name a session; use up to %d bytes with no slash, and --session-dir for the directory",
			session.name, MAX_NAME_LENGTH);
	return open_draft(draft, error);
}

/* Renames the session at draft->path, after the time when it ended. */
static bool move_aside(struct draft *draft, const struct stat *status, GError **error)
{
	g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(status->st_mtime);
	g_autofree char *stamp = time ? g_date_time_format(time, "%Y%m%d-%H%M%S") : g_strdup("old");
	int stem = strlen(draft->path) -
		   (g_str_has_suffix(draft->path, SESSION_SUFFIX) ? strlen(SESSION_SUFFIX) : 0);

	for (unsigned int n = 1;; n++) {
		g_autofree char *count = n > 1 ? g_strdup_printf("-%u", n) : g_strdup("");
		g_autofree char *name =
			g_strdup_printf("%.*s-%s%s", stem, draft->path, stamp, count);
		g_autofree char *path = g_strconcat(name, SESSION_SUFFIX, NULL);

		if (!access(path, F_OK))
			continue;
		if (rename(draft->path, path))
			return fail_file(error, "rename", draft->path);
		g_free(draft->earlier_name);
		draft->earlier_name = g_path_get_basename(name);
		return true;
	}
}

static bool take_name(struct draft *draft, const char *from, GError **error)
{
	g_autofree char *dir_path = g_path_get_dirname(draft->path);
	auto_fd int dir = open(dir_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct stat status;

	/* Errors are ignored, since not every file system can lock or sync a directory. */
	flock(dir, LOCK_EX);
	if (!lstat(draft->path, &status) && !move_aside(draft, &status, error))
		return false;
	if (rename(from, draft->path))
		return fail_file(error, "create", draft->path);
	fsync(dir);
	return true;
}

bool draft_reclaim_name(struct draft *draft, GError **error)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", draft->fd);
	g_autofree char *now = realpath(link, NULL), *named = realpath(draft->path, NULL);
	g_autofree char *stem =
		g_strndup(named, named ? strlen(named) - strlen(SESSION_SUFFIX) : 0);

	/* A file that the user has renamed stays where it is. */
	if (!now || !named || !g_str_has_suffix(named, SESSION_SUFFIX) || !strcmp(now, named) ||
	    !g_str_has_prefix(now, stem) ||
	    !g_regex_match_simple("^-\\d{8}-\\d{6}", now + strlen(stem), G_REGEX_RAW, 0))
		return true;
	return take_name(draft, now, error);
}

bool draft_publish(struct draft *draft, GError **error)
{
	if (!take_name(draft, draft->temporary_path, error))
		return false;
	leftover_forget(draft->temporary_path);
	g_clear_pointer(&draft->temporary_path, g_free);
	return true;
}

void draft_deinit(struct draft *draft)
{
	if (draft->temporary_path)
		unlink(draft->temporary_path);
	leftover_forget(draft->temporary_path);
	close_fd(&draft->fd);
	g_free(draft->temporary_path);
	g_free(draft->path);
	g_free(draft->earlier_name);
}
