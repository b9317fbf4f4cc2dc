/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each record of metadata does to the session that is being read. */
#ifndef XENOPROF_SESSION_METADATA_H
#define XENOPROF_SESSION_METADATA_H

#include "session/decode.h"
#include "session/reader.h"

/* The symbol tables of all of a session's files.  A rotation's files repeat the same tables. */
struct table_cache {
	bool is_shared; /* Several files use the cache, so tables are worth keeping. */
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

/* Fails @c if the record is malformed.  A process record only marks its domain as active. */
void read_metadata_record(struct metadata *metadata, uint64_t type, struct cursor *c);

/* Creates the domain if it is new.  If the record that describes it is lost, it stays "unknown". */
struct domain *ensure_domain(struct session *session, uint32_t key);

/* Adds a domain with the next free key. */
static inline struct domain *add_domain(struct session *session)
{
	return ensure_domain(session, MIN(session->by_key->len, MAX_DOMAIN_KEY));
}

/* Reads a record among the samples, to define its domain if the metadata lack it. */
void read_fallback_domain(struct session *session, uint64_t type, struct cursor c);

#endif
