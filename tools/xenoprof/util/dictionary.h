/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A table from strings of bytes to values of one size, for millions of look-ups.
 * It only grows, and its values never move.  A key must have no padding.
 */
#ifndef XENOPROF_UTIL_DICTIONARY_H
#define XENOPROF_UTIL_DICTIONARY_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct dictionary {
	GPtrArray *values; /* In the order in which they were added. */

	struct dictionary_slot *slots;
	size_t slot_mask, value_size;
	GPtrArray *blocks;
	uint8_t *spare;
	size_t spare_size;
};

/* For tables of addresses.  A guest can choose the addresses, but does not know @owner. */
static inline uint32_t hash_address(uintptr_t owner, uint64_t address)
{
	const uint64_t odd = 0x9e3779b97f4a7c15;
	uint64_t hash = (address ^ owner * odd) * odd;

	return (hash ^ hash >> 32) * odd >> 32;
}

#define CACHE_LINE 64

/* A macro, since gcc drops the call of a function that only prefetches. */
#define PREFETCH(address, size)                                       \
	do {                                                          \
		const char *first_ = (const void *)(address);         \
		for (size_t at_ = 0; at_ < (size); at_ += CACHE_LINE) \
			__builtin_prefetch(first_ + at_);             \
		__builtin_prefetch(first_ + (size)-1);                \
	} while (0)

struct dictionary *dictionary_create(size_t value_size);
void dictionary_destroy(struct dictionary *dictionary);
typedef struct dictionary Dictionary;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dictionary, dictionary_destroy)

/* The value of @key.  A new key gets a value of all zeros. */
void *dictionary_get(struct dictionary *dictionary, const void *key, size_t size);

struct lookup {
	const void *key;
	uint32_t size;
	uint32_t hash; /* The look-up sets hash and value. */
	void *value;
};

/* Like dictionary_get() for each, but faster, since their cache misses overlap. */
void dictionary_get_many(struct dictionary *dictionary, struct lookup *lookups, size_t count);

/* Zeroed memory that lives as long as the dictionary. */
void *dictionary_allocate(struct dictionary *dictionary, size_t size);

/* The dictionary's copy of the key of @value, aligned for any integer. */
static inline const void *dictionary_key(const struct dictionary *dictionary, const void *value)
{
	return (const uint8_t *)value + dictionary->value_size;
}

#endif
