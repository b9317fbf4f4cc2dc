// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/beneath.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "util/file.h"

#define MAX_LINKS 40
#define MAX_DEPTH 64

/* Each directory stays open, since the way back by ".." can be moved meanwhile. */
struct descent {
	int directories[MAX_DEPTH];
	int depth;
};

static void climb_to(struct descent *descent, int depth)
{
	while (descent->depth > depth)
		close(descent->directories[--descent->depth]);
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
			descent->directories[descent->depth++] = below;
		} else if (!fstatat(here, name, &status, AT_SYMLINK_NOFOLLOW) &&
			   S_ISREG(status.st_mode)) {
			return openat(here, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
		}
	}
	return -1;
}

int open_beneath(const char *root, const char *path)
{
	struct descent descent = { { open(root, O_PATH | O_DIRECTORY | O_CLOEXEC) }, 1 };
	g_autoptr(GString) rest = g_string_new(path);
	int fd;

	if (descent.directories[0] < 0)
		return -1;
	fd = descend(&descent, rest);
	climb_to(&descent, 0);
	return fd;
}
