/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The records about one domain's code, as they come from a session or from a
 * guest's agent.  Each function fails the cursor if the record is malformed.
 */
#ifndef XENOPROF_SESSION_DECODE_H
#define XENOPROF_SESSION_DECODE_H

#include "session/model.h"
#include "util/cursor.h"

/* What earlier records have defined, by their ids. */
struct definitions {
	GHashTable *tables;
	GHashTable *images; /* Borrowed. */
	size_t table_bytes;
};

#define MAX_IMAGES (1 << 20)

void definitions_init(struct definitions *known);
void definitions_deinit(struct definitions *known);

/* Replaces @to.  The empty string gives NULL. */
void decode_string(struct cursor *c, char **to);

void decode_facts(struct cursor *c, struct kernel_facts *facts);
void decode_table(struct cursor *c, struct definitions *known);

/* The two halves of decode_table().  define_table() takes a reference. */
struct symtab *decode_symbols(struct cursor *c);
void define_table(struct definitions *known, uint32_t id, struct symtab *table);

/* The image that an id stands for, or NULL. */
struct image *decode_image_id(struct cursor *c, const struct definitions *known);

/* The caller owns the result, which is NULL if its table was lost with a damaged chunk. */
struct image *decode_image(struct cursor *c, struct definitions *known, uint32_t *domain_ret);

/* Gives a program its symbols, and returns the program, or NULL. */
struct image *decode_program_symbols(struct cursor *c, const struct definitions *known);

/* The event's name points into the cursor's bytes. */
bool decode_process_event(struct cursor *c, const struct definitions *known,
			  struct process_event *event_ret);

#endif
