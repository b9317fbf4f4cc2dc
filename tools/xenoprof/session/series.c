// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/series.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "session/reader.h"

#define PREFIX "auto-"
#define BLOCK_BYTES 512

/* One may take this part of the whole, so that deleting it does not cost all of the past. */
#define SHARE 4

/* What is left of a disk for others: this part of it, up to that much. */
#define RESERVE_SHARE 20
#define MAX_RESERVE (256 << 20)

static void clear_member(void *member)
{
	g_free(((struct member *)member)->path);
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return (a->started > b->started) - (a->started < b->started) ?: strcmp(a->path, b->path);
}

GArray *series_list(const char *dir)
{
	GArray *members = g_array_new(false, false, sizeof(struct member));
	g_autoptr(GDir) files = g_dir_open(dir, 0, NULL);

	g_array_set_clear_func(members, clear_member);
	for (const char *file; files && (file = g_dir_read_name(files));) {
		g_autofree char *path = g_build_filename(dir, file, NULL), *own_file = NULL;
		struct session_info info = {};
		struct stat status;

		if (!g_str_has_prefix(file, PREFIX) || lstat(path, &status) ||
		    !S_ISREG(status.st_mode))
			continue;
		session_peek_info(path, &info);
		own_file = g_strconcat(info.series_name ?: "", SESSION_SUFFIX, NULL);
		if (!strcmp(file, own_file))
			g_array_append_vals(members,
					    &(struct member){ g_steal_pointer(&path),
							      MAX(status.st_size,
								  status.st_blocks * BLOCK_BYTES),
							      info.started, status.st_mtime + 1 },
					    1);
		session_info_clear(&info);
	}
	g_array_sort(members, compare_members);
	return members;
}

char *series_next_name(const char *dir)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_utc();
	g_autofree char *stamp = g_date_time_format(now, PREFIX "%Y%m%dT%H%M%SZ");
	struct stat status;

	for (unsigned int number = 0;; number++) {
		g_autofree char *name =
			number ? g_strdup_printf("%s_%u", stamp, number) : g_strdup(stamp);
		g_autofree char *path = g_strconcat(dir, "/", name, SESSION_SUFFIX, NULL);

		if (lstat(path, &status))
			return g_steal_pointer(&name);
	}
}

/* How much more the disk can take; negative if others have eaten into the reserve. */
static int64_t spare_bytes(const char *dir)
{
	struct statvfs disk;

	if (statvfs(dir, &disk) || !disk.f_blocks)
		return INT64_MAX / 2;
	return (int64_t)(disk.f_bavail * disk.f_frsize) -
	       (int64_t)MIN(disk.f_blocks * disk.f_frsize / RESERVE_SHARE, MAX_RESERVE);
}

uint64_t series_make_room(const char *dir, struct series_limits limits)
{
	g_autoptr(GArray) members = series_list(dir);
	double too_old = g_get_real_time() / 1e6 - limits.max_seconds;
	int64_t used = 0, budget;

	for (size_t i = 0; i < members->len; i++)
		used += g_array_index(members, struct member, i).bytes;
	budget = CLAMP(used + spare_bytes(dir), 0, (int64_t)limits.max_bytes);

	for (size_t i = 0; i < members->len; i++) {
		const struct member *member = &g_array_index(members, struct member, i);

		if ((used > budget - budget / SHARE || member->ended < too_old) &&
		    !unlink(member->path))
			used -= member->bytes;
	}
	return CLAMP(budget - used, 0, budget / SHARE);
}
