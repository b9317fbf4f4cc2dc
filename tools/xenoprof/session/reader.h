/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reading a session.  Opening it reads the metadata; the samples are streamed,
 * and never held.  Damage is skipped and counted.
 */
#ifndef XENOPROF_SESSION_READER_H
#define XENOPROF_SESSION_READER_H

#include "session/chunk.h"
#include "session/model.h"
#include "session/store.h"

struct definitions;

typedef void sample_visitor(void *context, const struct domain *domain,
			    const struct sample *sample);

struct session {
	char *path;
	struct session_info info;
	struct event events[MAX_EVENTS];
	struct domain *xen;
	GPtrArray *domains;
	GPtrArray *warnings;
	GArray *binaries;
	bool is_complete;

	/* These, and the domains' counts, are whole once the samples have been read. */
	uint64_t elapsed_ns;
	uint64_t ticks; /* How often each CPU was sampled, or 0 if unknown. */
	uint64_t damaged_chunks;
	bool has_too_many_addresses; /* For its size, so some were not counted. */

	/* It may find better symbols for a program.  Most that were mapped are never hit. */
	void (*on_first_hit)(const struct session *session, struct image *program);
	struct finder *finder;

	GPtrArray *by_key;
	uint64_t damaged_metadata;
	struct chunk_reader chunks;

	/* In the place of a file. */
	struct live *live;
	void (*read_live)(struct session *session, sample_visitor *visit, void *context);
};

/* Fills in what it can, and reads no further. */
void session_peek_info(const char *path, struct session_info *info);

struct session *session_open(struct session_name name, GError **error);
void session_destroy(struct session *session);
typedef struct session Session;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_destroy)

void session_read_samples(struct session *session, sample_visitor *visit, void *context);

/* For session/live.c: a session without a file, which is given a record at a time. */
struct session *session_create(void);
void session_take_metadata(struct session *session, struct definitions *known, uint64_t type,
			   struct cursor *body);
void session_take_sample_record(struct session *session, uint64_t type, struct cursor *body,
				sample_visitor *visit, void *context);

/* The domain with @key, or NULL. */
static inline struct domain *session_domain(const struct session *session, uint32_t key)
{
	return key < session->by_key->len ? session->by_key->pdata[key] : NULL;
}

/* Where a frame lies.  Xen's code is the same for all domains.  @process may be NULL. */
struct location session_locate(const struct session *session, const struct domain *domain,
			       const struct process *process, struct frame frame, uint64_t time_ns);

/* @address is as the program's file has it. */
struct location locate_in_program(const struct session *session, struct image *program,
				  uint64_t address);

bool session_has_processes(const struct session *session);

#endif
