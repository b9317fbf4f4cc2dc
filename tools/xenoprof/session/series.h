/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The sessions that rotation has made in a directory.  Each carries its own name
 * inside, so a file that merely looks like one, or a copy, is not among them.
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

/* A name for the next, which no file has. */
char *series_next_name(const char *dir);

struct series_limits {
	uint64_t max_bytes;
	double max_seconds;
};

struct series_room {
	uint64_t bytes; /* How large the next may grow. */
	uint64_t number; /* The next one's. */
};

/* Zeroed but for the first two, it is ready for use. */
struct series {
	const char *dir;
	struct series_limits limits;
	GPtrArray *members; /* As last seen, so that a week's files are not read again and again. */
};

void series_deinit(struct series *series);

/*
 * Deletes the oldest, to make room for one more within the limits and on the disk.  It spares
 * the @nr_open newest, which are still being written.
 */
struct series_room series_make_room(struct series *series, unsigned int nr_open, struct clocks now);

#endif
