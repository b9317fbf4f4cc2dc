// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/dictionary.h"

#include <string.h>

#define FIRST_SLOTS 256
#define FIRST_BLOCK_SIZE (16 << 10)
#define BLOCK_DOUBLINGS 10
#define WORD sizeof(uint64_t)

/* Open addressing.  With the hash at hand, only a likely match costs a second cache miss. */
struct dictionary_slot {
	uint32_t hash, size;
	void *value; /* The key is stored after the value. */
};

static size_t aligned(size_t size)
{
	return (size + WORD - 1) & -WORD;
}

struct dictionary *dictionary_create(size_t value_size)
{
	struct dictionary *dictionary = g_new0(struct dictionary, 1);

	dictionary->values = g_ptr_array_new();
	dictionary->slots = g_new0(struct dictionary_slot, FIRST_SLOTS);
	dictionary->slot_mask = FIRST_SLOTS - 1;
	dictionary->value_size = aligned(value_size);
	dictionary->blocks = g_ptr_array_new_with_free_func(g_free);
	return dictionary;
}

void dictionary_destroy(struct dictionary *dictionary)
{
	if (!dictionary)
		return;
	g_ptr_array_unref(dictionary->blocks);
	g_free(dictionary->slots);
	g_ptr_array_unref(dictionary->values);
	g_free(dictionary);
}

void *dictionary_allocate(struct dictionary *dictionary, size_t size)
{
	size = aligned(size);
	if (size >= dictionary->spare_size) {
		dictionary->spare_size =
			size + (FIRST_BLOCK_SIZE << MIN(dictionary->blocks->len, BLOCK_DOUBLINGS));
		dictionary->spare = g_malloc0(dictionary->spare_size);
		g_ptr_array_add(dictionary->blocks, dictionary->spare);
	}
	dictionary->spare += size;
	dictionary->spare_size -= size;
	return dictionary->spare - size;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

static uint32_t hash_key(const uint8_t *key, size_t size)
{
	uint64_t hash = size, word;

	for (; size >= WORD; key += WORD, size -= WORD) {
		memcpy(&word, key, WORD);
		hash = mix(hash, word);
	}
	for (word = 0; size--;)
		word = word << 8 | key[size];
	return mix(hash, word);
}

static void grow(struct dictionary *dictionary)
{
	g_autofree struct dictionary_slot *old = dictionary->slots;
	size_t count = dictionary->slot_mask + 1, mask = 2 * count - 1;

	dictionary->slots = g_new0(struct dictionary_slot, mask + 1);
	dictionary->slot_mask = mask;
	for (const struct dictionary_slot *slot = old; slot < old + count; slot++) {
		size_t i = slot->hash & mask;

		if (!slot->value)
			continue;
		while (dictionary->slots[i].value)
			i = (i + 1) & mask;
		dictionary->slots[i] = *slot;
	}
}

static void *find_or_add(struct dictionary *dictionary, const void *key, size_t size, uint32_t hash)
{
	struct dictionary_slot *slot;
	uint8_t *value;

	for (size_t i = hash; (slot = &dictionary->slots[i & dictionary->slot_mask])->value; i++)
		if (slot->hash == hash && slot->size == size &&
		    !memcmp(dictionary_key(dictionary, slot->value), key, size))
			return slot->value;

	value = dictionary_allocate(dictionary, dictionary->value_size + size);
	memcpy(value + dictionary->value_size, key, size);
	*slot = (struct dictionary_slot){ hash, size, value };
	g_ptr_array_add(dictionary->values, value);
	if (dictionary->values->len > dictionary->slot_mask / 4 * 3)
		grow(dictionary);
	return value;
}

void *dictionary_get(struct dictionary *dictionary, const void *key, size_t size)
{
	return find_or_add(dictionary, key, size, hash_key(key, size));
}

void dictionary_get_many(struct dictionary *dictionary, struct lookup *lookups, size_t count)
{
	const struct dictionary_slot *slots = dictionary->slots, *slot;
	struct lookup *lookup, *end = lookups + count;

	for (lookup = lookups; lookup < end; lookup++) {
		lookup->hash = hash_key(lookup->key, lookup->size);
		__builtin_prefetch(&slots[lookup->hash & dictionary->slot_mask]);
	}
	for (lookup = lookups; lookup < end; lookup++) {
		size_t i = lookup->hash, size = dictionary->value_size + lookup->size;

		do
			slot = &slots[i++ & dictionary->slot_mask];
		while (slot->value && slot->hash != lookup->hash);
		if (slot->value)
			PREFETCH(slot->value, size);
	}
	for (lookup = lookups; lookup < end; lookup++)
		lookup->value = find_or_add(dictionary, lookup->key, lookup->size, lookup->hash);
}
