/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The passes over one file: its metadata, its spans, its processes and its samples. */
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

/* @bytes_before is for the progress. */
void part_read_samples(struct session *session, struct part *part, uint64_t bytes_before,
		       const struct session_visitor *visitor, void *context);

/* One record of a chunk of samples.  Each fails @c if it is not well formed. */
void read_timed_record(struct span_list *spans, uint64_t type, struct cursor *c,
		       uint64_t newest_ns);
void read_sample_record(struct session *session, struct part *part, struct cursor *c,
			const struct session_visitor *visitor, void *context);

/* Only the file's info, and how long it ran.  It fills in what it can. */
void peek_file(const char *path, struct session_info *info, uint64_t *length_ns_ret);

#endif
