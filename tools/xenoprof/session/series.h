/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The sessions that rotation has made in a directory.  Each stores its own name, so a file that
 * merely has such a name, or a renamed copy, does not count.
 */
#ifndef XENOPROF_SESSION_SERIES_H
#define XENOPROF_SESSION_SERIES_H

#include "session/model.h"

struct series_member {
	char *path;
	uint64_t bytes; /* On the disk. */
	struct session_info info;
	uint64_t length_ns;
	uint64_t inode;
};

/* The oldest first, however the clock was set. */
GPtrArray *series_list(const char *dir);

/* An unused name for the next session. */
char *series_next_name(const char *dir);

struct series_limits {
	uint64_t max_bytes;
	double max_seconds;
};

struct series_room {
	uint64_t bytes; /* How large the next session may grow. */
	uint64_t number; /* The next session's series_number. */
};

/* To initialize it, set dir and limits, and zero the rest. */
struct series {
	const char *dir;
	struct series_limits limits;
	GPtrArray *members; /* As last seen, so that a week's files are not read again and again. */
};

void series_deinit(struct series *series);

/*
 * Deletes the oldest sessions, to make room for one more within the limits and on the disk.  It
 * spares the @nr_open newest, which are still being written.
 */
struct series_room series_make_room(struct series *series, unsigned int nr_open, struct clocks now);

#endif
