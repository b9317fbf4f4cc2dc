/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The passes over one file: its metadata, its spans and its processes. */
#ifndef XENOPROF_SESSION_PART_H
#define XENOPROF_SESSION_PART_H

#include "session/metadata.h"

/* With keys and events that stand for themselves, and no file. */
struct part *part_create(void);
void part_destroy(struct part *part);

/* A session whose one part is that file, whole. */
struct session *open_file(const char *path, struct table_cache *tables, GError **error);

/*
 * Reads its spans and its processes, unless it has them.  A week has too many of these to
 * keep.  Returns false, with a warning, if the file has gone since it was opened.
 */
bool part_load(struct session *session, struct part *part);
void part_unload(struct session *session, struct part *part);

/* One record of a chunk of samples.  It fails @c if that is not well formed. */
void read_timed_record(struct span_list *spans, uint64_t type, struct cursor *c,
		       uint64_t newest_ns);

/* Only the file's info, and how long it ran at most.  It fills in what it can. */
void peek_file(const char *path, struct session_info *info, uint64_t *length_ns_ret);

#endif
