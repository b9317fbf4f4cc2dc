// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/series.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "session/part.h"
#include "util/compare.h"

#define PREFIX "auto-"
#define BLOCK_BYTES 512

/* One session may take 1/SHARE of the budget, so that deleting it does not lose all history. */
#define SHARE 4

/* 1/RESERVE_SHARE of the disk, up to MAX_RESERVE, is left free for others. */
#define RESERVE_SHARE 20
#define MAX_RESERVE (256 << 20)

static void destroy_member(void *data)
{
	struct series_member *member = data;

	session_info_clear(&member->info);
	g_free(member->path);
	g_free(member);
}

static int compare_members(const void *left, const void *right)
{
	const struct series_member *a = *(void *const *)left, *b = *(void *const *)right;
	int order = compare_numbers(a->info.series_number, b->info.series_number);

	order = order ?: compare_numbers(a->info.started_ns, b->info.started_ns);
	return order ?: strcmp(a->path, b->path);
}

static struct series_member *read_member(const char *path, const struct stat *status,
					 GHashTable *known)
{
	const struct series_member *before = g_hash_table_lookup(known, path);
	struct series_member *member = g_new0(struct series_member, 1);

	member->path = g_strdup(path);
	member->bytes = MAX(status->st_size, status->st_blocks * BLOCK_BYTES);
	member->inode = status->st_ino;

	/* A session that has been cut can still grow in bytes, but not in time. */
	if (before && before->inode == member->inode) {
		session_info_copy(&member->info, &before->info);
		member->length_ns = before->length_ns;
	} else {
		peek_file(path, &member->info, &member->length_ns);
	}
	return member;
}

/* @before is an earlier list, or NULL. */
static GPtrArray *list_again(const char *dir, const GPtrArray *before)
{
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *members = g_ptr_array_new_with_free_func(destroy_member);
	g_autoptr(GDir) files = g_dir_open(dir, 0, NULL);

	for (size_t i = 0; before && i < before->len; i++)
		g_hash_table_insert(known, ((struct series_member *)before->pdata[i])->path,
				    before->pdata[i]);
	for (const char *file; files && (file = g_dir_read_name(files));) {
		g_autofree char *path = g_build_filename(dir, file, NULL), *own_file = NULL;
		struct series_member *member;
		struct stat status;

		if (!g_str_has_prefix(file, PREFIX) || lstat(path, &status) ||
		    !S_ISREG(status.st_mode))
			continue;
		member = read_member(path, &status, known);
		own_file = g_strconcat(member->info.series_name ?: "", SESSION_SUFFIX, NULL);
		if (strcmp(file, own_file))
			destroy_member(member);
		else
			g_ptr_array_add(members, member);
	}
	g_ptr_array_sort(members, compare_members);
	return members;
}

GPtrArray *series_list(const char *dir)
{
	return list_again(dir, NULL);
}

void series_deinit(struct series *series)
{
	g_clear_pointer(&series->members, g_ptr_array_unref);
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

/*
 * How long ago each member ended, in seconds.  A wrong wall clock must not make all of them look
 * old, so it is used only if it is synchronized.  Otherwise an age is what can be proved: the
 * uptime since then, and for earlier boots the length of the sessions that followed.
 */
static double *list_ages(const GPtrArray *members, struct clocks now)
{
	double *ages = g_new(double, members->len), later = 0;
	struct session_info next = { .boot_id = (char *)now.boot_id, .uptime_ns = now.uptime_ns };

	for (size_t i = members->len; i--;) {
		const struct series_member *member = members->pdata[i];
		const struct session_info *info = &member->info;
		double length = member->length_ns / 1e9;

		if (info->boot_id && !g_strcmp0(info->boot_id, next.boot_id))
			later += MAX((next.uptime_ns - info->uptime_ns) / 1e9 - length, 0);
		else if (info->boot_id)
			later += next.uptime_ns / 1e9;
		ages[i] = later;
		if (now.is_synchronized && g_strcmp0(info->boot_id, now.boot_id))
			ages[i] = MAX(later, (now.wall_ns - info->started_ns) / 1e9 - length);
		later += length;
		next = *info;
	}
	return ages;
}

struct series_room series_make_room(struct series *series, unsigned int nr_open, struct clocks now)
{
	g_autoptr(GPtrArray) before = series->members;
	const GPtrArray *members = series->members = list_again(series->dir, before);
	const struct series_limits limits = series->limits;
	g_autofree double *ages = list_ages(members, now);
	int64_t used = 0, budget;
	uint64_t number = 1;

	for (size_t i = 0; i < members->len; i++)
		used += ((const struct series_member *)members->pdata[i])->bytes;
	budget = CLAMP(used + spare_bytes(series->dir), 0, (int64_t)limits.max_bytes);

	for (size_t i = 0; i < members->len; i++) {
		const struct series_member *member = members->pdata[i];

		number = member->info.series_number + 1;
		if ((used > budget - budget / SHARE || ages[i] > limits.max_seconds) &&
		    i + nr_open < members->len && !unlink(member->path))
			used -= member->bytes;
	}
	return (struct series_room){ CLAMP(budget - used, 0, budget / SHARE), number };
}
