/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whole files, and descriptors that close themselves. */
#ifndef XENOPROF_UTIL_FILE_H
#define XENOPROF_UTIL_FILE_H

#include <unistd.h>

#include "util/error.h"

#define RUN_DIR "/run/xenoprof"

static inline void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

#define auto_fd __attribute__((cleanup(close_fd)))

/*
 * A regular file of over a page is mapped, privately.  Anything else, such as a pipe or a file in
 * /proc, is read, up to @stream_limit bytes.
 */
GBytes *read_file(const char *path, size_t stream_limit, GError **error);

/* Sets errno on failure. */
bool write_all(int fd, const void *data, size_t size);

#endif
