// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/buckets.h"

#include "util/dictionary.h"

#define FIRST_SLOTS 4096
#define BATCH_SIZE 256
#define LOOK_AHEAD 24

static uint32_t hash_of(const struct origin *origin, uint64_t address)
{
	return hash_address((uintptr_t)origin, address);
}

static struct bucket *bucket_at(const struct bucket_table *table, size_t index)
{
	return &g_array_index(table->buckets, struct bucket, index);
}

static struct bucket *bucket_in(const struct bucket_table *table, uint32_t slot)
{
	return bucket_at(table, (slot & table->slot_mask) - 1);
}

/* Returns the first slot from @index on that is empty, or has the upper bits of @hash. */
static size_t find_slot(const struct bucket_table *table, size_t index, uint32_t hash)
{
	for (index &= table->slot_mask;
	     table->slots[index] && (table->slots[index] ^ hash) > table->slot_mask;)
		index = (index + 1) & table->slot_mask;
	return index;
}

static void resize(struct bucket_table *table, size_t slots)
{
	g_free(table->slots);
	table->slots = g_new0(uint32_t, slots);
	table->slot_mask = slots - 1;
	for (uint32_t i = 0; i < table->buckets->len; i++) {
		const struct bucket *bucket = bucket_at(table, i);
		uint32_t hash = hash_of(bucket->origin, bucket->address), index = hash;

		if (i + LOOK_AHEAD < table->buckets->len)
			__builtin_prefetch(&table->slots[hash_of(bucket[LOOK_AHEAD].origin,
								 bucket[LOOK_AHEAD].address) &
							 table->slot_mask]);
		while (table->slots[index & table->slot_mask])
			index++;
		table->slots[index & table->slot_mask] = (hash & ~table->slot_mask) | (i + 1);
	}
}

void bucket_table_init(struct bucket_table *table)
{
	*table = (struct bucket_table){ .buckets =
						g_array_new(false, false, sizeof(struct bucket)) };
	resize(table, FIRST_SLOTS);
}

static struct bucket *find_bucket(struct bucket_table *table, const struct increment *increment,
				  uint32_t hash)
{
	size_t index = find_slot(table, hash, hash);
	struct bucket *bucket;

	for (; table->slots[index]; index = find_slot(table, index + 1, hash)) {
		bucket = bucket_in(table, table->slots[index]);
		if (bucket->address == increment->address && bucket->origin == increment->origin)
			return bucket;
	}
	g_array_set_size(table->buckets, table->buckets->len + 1);
	table->slots[index] = (hash & ~table->slot_mask) | table->buckets->len;
	bucket = bucket_in(table, table->slots[index]);
	*bucket = (struct bucket){ .address = increment->address, .origin = increment->origin };
	return bucket;
}

static void count_one(struct bucket_table *table, struct increment *increment, uint32_t hash)
{
	struct bucket *bucket = find_bucket(table, increment, hash);

	increment->bucket = bucket - bucket_at(table, 0);
	add_amount(&bucket->amount, (struct amount){ increment->samples, increment->weight });
	bucket->squares += increment->samples * increment->weight * increment->weight;
	bucket->irqs_off += increment->has_irqs_off;

	if (table->buckets->len > table->slot_mask / 2)
		resize(table, (table->slot_mask + 1) * 2);
}

static void count_batch(struct bucket_table *table, struct increment *increments, size_t count)
{
	uint32_t hashes[BATCH_SIZE];

	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_of(increments[i].origin, increments[i].address);
		__builtin_prefetch(&table->slots[hashes[i] & table->slot_mask]);
	}
	for (size_t i = 0; i < count; i++) {
		uint32_t slot = table->slots[find_slot(table, hashes[i], hashes[i])];

		if (slot)
			PREFETCH(bucket_in(table, slot), sizeof(struct bucket));
	}
	for (size_t i = 0; i < count; i++)
		count_one(table, &increments[i], hashes[i]);
}

void bucket_table_count(struct bucket_table *table, struct increment *increments, size_t count)
{
	for (size_t i = 0; i < count; i += BATCH_SIZE)
		count_batch(table, increments + i, MIN(count - i, BATCH_SIZE));
}

GArray *bucket_table_finish(struct bucket_table *table)
{
	g_free(table->slots);
	return table->buckets;
}
