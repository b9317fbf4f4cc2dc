// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/debuginfod.h"

#include <dlfcn.h>

#include "util/file.h"
#include "util/static_build.h"

/* The library is loaded only when it is wanted, as it brings a whole HTTP client along. */
char *download_build(const char *build_id, bool wants_code)
{
	void *library =
		is_static_build() ? NULL : dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_NODELETE);
	void *(*begin)(void) = library ? dlsym(library, "debuginfod_begin") : NULL;
	int (*find)(void *client, const char *id, int id_size, char **path_ret);
	void *client = begin ? begin() : NULL;
	void (*end)(void *client);
	char *path = NULL;

	if (!client)
		return NULL;
	find = dlsym(library,
		     wants_code ? "debuginfod_find_executable" : "debuginfod_find_debuginfo");
	end = dlsym(library, "debuginfod_end");
	close_fd(&(int){ find(client, build_id, 0, &path) });
	end(client);
	return path;
}
