/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The passes over one file: its metadata, its spans and its processes. */
#ifndef XENOPROF_SESSION_PART_H
#define XENOPROF_SESSION_PART_H

#include "session/metadata.h"

/* A part with no file, whose domain keys and events map to themselves. */
struct part *part_create(void);
void part_destroy(struct part *part);

/* Opens a session whose only part is the whole file at @path. */
struct session *open_file(const char *path, struct table_cache *tables, GError **error);

/*
 * Reads the part's spans and processes, unless they are loaded.  A week's parts have too many to
 * keep all in memory.  Returns false, with a warning, if the file has gone since it was opened.
 */
bool part_load(struct session *session, struct part *part);
void part_unload(struct session *session, struct part *part);

/* Reads one record of a chunk of samples, and fails @c if it is malformed. */
void read_timed_record(struct span_list *spans, uint64_t type, struct cursor *c,
		       uint64_t newest_ns);

/* Reads only the file's info, and an upper bound of its length, as far as it can. */
void peek_file(const char *path, struct session_info *info, uint64_t *length_ns_ret);

#endif
