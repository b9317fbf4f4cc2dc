/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions that frames lie in.  Each distinct address is resolved once. */
#ifndef XENOPROF_ACCOUNT_FUNCTIONS_H
#define XENOPROF_ACCOUNT_FUNCTIONS_H

#include "util/dictionary.h"
#include "account/names.h"
#include "session/reader.h"

/* A symbol of one image, or all the code without symbols in one image or mode. */
struct function {
	uint32_t id; /* Its index in the table. */
	enum mode mode;
	struct location location; /* Of the first address that was seen. */
	const char *name, *image; /* Never NULL, and not escaped. */
};

/* An address, and the id of the struct space whose images name it. */
struct place {
	uint64_t address;
	uint32_t space;
	uint32_t function; /* Its id, once it has been found. */
};

struct function_table {
	const struct session *session;
	struct names *names; /* Borrowed. */
	/* Functions with the same name are merged into the first.  Set it before use. */
	bool merges_names;
	GPtrArray *changes; /* From list_image_changes(). */
	struct dictionary *functions, *spaces;
	const struct space *last_spaces[NR_MODES_AND_MARKS];
	struct place *known; /* Open addressing. */
	size_t known_count, known_mask;
};

/* A small file must not exhaust memory, so beyond 2^20 addresses each needs a byte of the file. */
static inline uint64_t max_addresses(const struct session *session)
{
	return (1 << 20) + session->bytes;
}

/* By domain key: the sorted times at which images came or went. */
GPtrArray *list_image_changes(const struct session *session);

/* Between two changes, an address in Xen or a kernel always has the same name. */
static inline uint64_t last_image_change(const GPtrArray *changes, const struct sample *sample,
					 enum mode mode)
{
	uint32_t key = mode == MODE_XEN ? XEN_KEY : sample->domain;

	return key < changes->len ? last_time_by(changes->pdata[key], sample->time_ns) : 0;
}

void function_table_init(struct function_table *table, const struct session *session,
			 struct names *names);
void function_table_deinit(struct function_table *table);

static inline size_t function_count(const struct function_table *table)
{
	return table->functions->values->len;
}

static inline const struct function *function_by_id(const struct function_table *table, size_t id)
{
	return table->functions->values->pdata[id];
}

const struct function *function_of(struct function_table *table, struct location location,
				   enum mode mode);

/* Larger batches are faster, since their cache misses overlap. */
void find_functions(struct function_table *table, struct place *places, size_t count);

/* Where one of a sample's frames lies.  @process may be NULL. */
struct place place_of_frame(struct function_table *table, const struct domain *domain,
			    const struct process *process, const struct sample *sample,
			    struct frame frame);

const struct function *function_of_frame(struct function_table *table, const struct domain *domain,
					 const struct process *process, const struct sample *sample,
					 struct frame frame);

#endif
