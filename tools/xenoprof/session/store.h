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

/* A new session's file.  Until it is published it has a temporary name, and replaces no session. */
struct draft {
	int fd;
	char *temporary_path; /* NULL once published. */
	char *path;
	char *earlier_name; /* The new name of the session that was moved aside. */
};

bool draft_init(struct draft *draft, struct session_name session, GError **error);
bool draft_publish(struct draft *draft, GError **error);

/* Only for a published session.  If it was moved aside for a later one, it gets its name back. */
bool draft_reclaim_name(struct draft *draft, GError **error);

/* Deletes the file unless it was published. */
void draft_deinit(struct draft *draft);

#endif
