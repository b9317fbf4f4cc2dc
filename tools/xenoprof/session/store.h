/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where sessions lie: a directory with a file for each. */
#ifndef XENOPROF_SESSION_STORE_H
#define XENOPROF_SESSION_STORE_H

#include "util/error.h"

#define DEFAULT_SESSION_DIR "/var/lib/xenoprof"
#define DEFAULT_SESSION_NAME "current"
#define SESSION_SUFFIX ".xenoprof"

/* With no directory, the name is the path of a new file. */
struct session_name {
	const char *dir, *name;
};

/* The path of a session that exists.  The name may also be the path of a session file. */
char *store_find(struct session_name session, GError **error);

/* A session that is being begun.  It has no name, and harms no other, until it is published. */
struct draft {
	int fd;
	char *temporary_path; /* NULL once published. */
	char *path;
	char *earlier_name; /* What the session that had the name is called now. */
};

bool draft_init(struct draft *draft, struct session_name session, GError **error);
bool draft_publish(struct draft *draft, GError **error);

/* Once it is published.  A session that was moved aside for a later one gets its name back. */
bool draft_reclaim_name(struct draft *draft, GError **error);

/* Deletes the file unless it was published. */
void draft_deinit(struct draft *draft);

#endif
