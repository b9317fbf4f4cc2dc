// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/beneath.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "util/file.h"

#define MAX_LINKS 40
#define MAX_DEPTH 64

/* Each directory stays open, since a concurrent rename could make ".." lead elsewhere. */
struct descent {
	int directories[MAX_DEPTH];
	size_t lengths[MAX_DEPTH]; /* Of the path to each. */
	int depth;
	GString *path;
};

static void climb_to(struct descent *descent, int depth)
{
	while (descent->depth > depth)
		close(descent->directories[--descent->depth]);
}

/* Sets the path to that of @name in the deepest directory, and returns its length. */
static size_t note_name(struct descent *descent, const char *name)
{
	g_string_truncate(descent->path, descent->lengths[descent->depth - 1]);
	return g_string_append(g_string_append_c(descent->path, '/'), name)->len;
}

static int descend(struct descent *descent, GString *rest)
{
	for (int links = 0; rest->len && links < MAX_LINKS && descent->depth < MAX_DEPTH;) {
		g_autofree char *name = g_strndup(rest->str, strcspn(rest->str, "/"));
		int here = descent->directories[descent->depth - 1], below;
		char target[PATH_MAX];
		struct stat status;
		ssize_t size;

		g_string_erase(rest, 0, MIN(strlen(name) + 1, rest->len));
		if (!strcmp(name, "..")) {
			climb_to(descent, MAX(descent->depth - 1, 1));
		} else if (!*name || !strcmp(name, ".")) {
			continue;
		} else if ((size = readlinkat(here, name, target, sizeof(target))) > 0) {
			links++;
			g_string_prepend_len(g_string_prepend_c(rest, '/'), target, size);
			if (*target == '/')
				climb_to(descent, 1);
		} else if (rest->len) {
			below = openat(here, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
			if (below < 0)
				break;
			descent->lengths[descent->depth] = note_name(descent, name);
			descent->directories[descent->depth++] = below;
		} else if (!fstatat(here, name, &status, AT_SYMLINK_NOFOLLOW) &&
			   S_ISREG(status.st_mode)) {
			note_name(descent, name);
			return openat(here, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
		}
	}
	return -1;
}

int open_beneath(const char *root, const char *path, char **real_path_ret)
{
	g_autoptr(GString) rest = g_string_new(path), real = g_string_new(NULL);
	struct descent descent = { { open(root, O_PATH | O_DIRECTORY | O_CLOEXEC) }, {}, 1, real };
	int fd;

	if (descent.directories[0] < 0)
		return -1;
	fd = descend(&descent, rest);
	climb_to(&descent, 0);
	if (fd >= 0 && real_path_ret)
		*real_path_ret = g_strdup(real->str);
	return fd;
}
