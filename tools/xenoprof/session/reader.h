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

	GPtrArray *by_key;
	uint64_t damaged_metadata;
	struct chunk_reader chunks;
};

struct session *session_open(struct session_name name, GError **error);
void session_destroy(struct session *session);
typedef struct session Session;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_destroy)

typedef void sample_visitor(void *context, const struct domain *domain,
			    const struct sample *sample);

void session_read_samples(struct session *session, sample_visitor *visit, void *context);

/* The domain with @key, or NULL. */
static inline struct domain *session_domain(const struct session *session, uint32_t key)
{
	return key < session->by_key->len ? session->by_key->pdata[key] : NULL;
}

/* Where an address of @domain lies.  Xen's code is the same for all domains. */
struct location session_locate(const struct session *session, const struct domain *domain,
			       enum mode mode, uint64_t ip, uint64_t time_ns);

#endif
