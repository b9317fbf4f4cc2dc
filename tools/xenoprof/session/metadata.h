/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each record of metadata does to the session that is being read. */
#ifndef XENOPROF_SESSION_METADATA_H
#define XENOPROF_SESSION_METADATA_H

#include "session/decode.h"
#include "session/reader.h"

/* The symbol tables of all of a session's files.  Each of a rotation's has the same ones. */
struct table_cache {
	bool is_shared; /* By several files, so that it is worth keeping them. */
	GHashTable *tables; /* By their stored form. */
	struct sparse_tables *sparse; /* Or NULL. */
	size_t bytes;
};

void table_cache_clear(struct table_cache *cache);

struct metadata {
	struct session *session;
	struct definitions known;
	struct table_cache *tables;
};

void metadata_init(struct metadata *metadata, struct session *session, struct table_cache *tables);
void metadata_deinit(struct metadata *metadata);

/* It fails @c for a record that is not well formed.  A process only marks its domain as active. */
void read_metadata_record(struct metadata *metadata, uint64_t type, struct cursor *c);

/* If the record that describes it is lost, a domain stays nameless. */
struct domain *need_domain(struct session *session, uint32_t key);

/* With the next key. */
static inline struct domain *add_domain(struct session *session)
{
	return need_domain(session, MIN(session->by_key->len, MAX_DOMAIN_KEY));
}

/* A record among the samples.  It matters only where the metadata lack its domain. */
void read_stand_in(struct session *session, uint64_t type, struct cursor c);

#endif
