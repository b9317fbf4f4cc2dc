/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The functions of one image, for look-up: sorted, each with one name and an
 * extent, none overlapping.  Offsets count from the first function, so domains
 * that run one kernel at different addresses can share a table.
 */
#ifndef XENOPROF_SYMBOLS_SYMTAB_H
#define XENOPROF_SYMBOLS_SYMTAB_H

#include "symbols/symbol_list.h"

struct symbol {
	uint64_t offset;
	uint32_t size;
	uint32_t name; /* An offset in names. */
};

struct symtab {
	struct symbol *symbols;
	size_t count, capacity;
	GString *names;

	/* For each zone of 2^zone_bits bytes, how many symbols end before it.  Or NULL. */
	uint32_t *zones;
	unsigned int zone_bits;

	/* For sessions; see session/tables.h.  Each is NULL until it is needed. */
	char *digest;
	GBytes *packed;
	size_t unpacked_size;
	struct symtab *unpacked;
};

struct symtab *symtab_create(void);
struct symtab *symtab_ref(struct symtab *table);
void symtab_unref(struct symtab *table);
typedef struct symtab Symtab;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symtab, symtab_unref)

/* Returns false if the symbol does not lie after all earlier ones, or the table is full. */
bool symtab_append(struct symtab *table, uint64_t offset, uint64_t size, const char *name);

/* Frees the spare capacity, which can be half of the table's memory, and builds the zones. */
void symtab_finish(struct symtab *table);

/* A new table with all of @top, and in its gaps what @bottom has. */
struct symtab *symtab_overlay(const struct symtab *top, uint64_t top_base,
			      const struct symtab *bottom, uint64_t bottom_base,
			      uint64_t *base_ret);

const struct symbol *symtab_find(const struct symtab *table, uint64_t offset);

/* About what it takes in memory, or in a session before compression. */
static inline size_t symtab_bytes(const struct symtab *table)
{
	return table->count * sizeof(struct symbol) + table->names->len ?: table->unpacked_size;
}

static inline const struct symbol *symtab_at(const struct symtab *table, size_t i)
{
	return &table->symbols[i];
}

/* The offset at which the last symbol ends. */
static inline uint64_t symtab_span(const struct symtab *table)
{
	const struct symbol *last = table->count ? symtab_at(table, table->count - 1) : NULL;

	return last ? last->offset + last->size : 0;
}

static inline const char *symtab_name(const struct symtab *table, const struct symbol *symbol)
{
	return table->names->str + symbol->name;
}

#endif
