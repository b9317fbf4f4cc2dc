/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Appends chunks to a new session.  A separate thread compresses, writes and syncs them, so that a
 * slow disk does not hold up the caller.  Any thread may submit.  After a failure nothing more is
 * written, and what was written stays readable.
 */
#ifndef XENOPROF_SESSION_WRITER_H
#define XENOPROF_SESSION_WRITER_H

#include "session/chunk.h"
#include "session/store.h"

/* Where chunks go: to a writer, to a subscriber, or from a guest to dom0. */
struct sink {
	void (*submit)(struct sink *sink, enum chunk_kind kind, GByteArray *records);

	/*
	 * Optional: submits metadata that end with @size more bytes, which are already compressed.
	 */
	void (*submit_packed)(struct sink *sink, GByteArray *records, GBytes *packed, size_t size);

	int last_id; /* Of tables and images, for all the streams that feed it. */
};

/* Takes ownership of @records.  Unpacks @packed if the sink has no submit_packed(). */
void sink_submit_packed(struct sink *sink, GByteArray *records, GBytes *packed, size_t size);

struct writer *writer_create(struct session_name session, GError **error);
void writer_destroy(struct writer *writer);
typedef struct writer Writer;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writer, writer_destroy)

/* Takes @records.  Waits if too much is queued already. */
void writer_submit(struct writer *writer, enum chunk_kind kind, GByteArray *records);

/* Fails if any write has failed so far. */
bool writer_check(struct writer *writer, GError **error);

/* Waits until all that was submitted is on the disk. */
bool writer_sync(struct writer *writer, GError **error);

/* Syncs, and gives the session its name.  Otherwise writer_destroy() deletes the session. */
bool writer_publish(struct writer *writer, GError **error);

/* If a later session has taken this session's name, renames the later one and takes it back. */
bool writer_reclaim_name(struct writer *writer, GError **error);

const struct draft *writer_draft(const struct writer *writer);

struct sink *writer_sink(struct writer *writer);

#endif
