// SPDX-License-Identifier: GPL-2.0-or-later
/* Each optimisation gives the same result as the simple implementation. */
#include <criterion/criterion.h>

#include "account/buckets.h"
#include "symbols/symtab.h"
#include "util/cursor.h"

#define SEED 1

Test(shortcuts, a_varint_is_read_alike_with_and_without_branches)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);

	for (int round = 0; round < 100000; round++) {
		size_t size = g_rand_int_range(random, 1, 13);
		g_autofree uint8_t *bytes = g_malloc(size);
		struct cursor plain = cursor_over(bytes, size), quick = plain;

		for (size_t i = 0; i < size; i++)
			bytes[i] = g_rand_int(random) | (g_rand_int(random) % 3 ? 0x80 : 0);
		cr_assert(cursor_long_varint(&quick) == cursor_varint(&plain) &&
			  quick.next == plain.next && quick.failed == plain.failed);
	}
}

Test(shortcuts, zones_find_the_symbols_that_a_whole_search_does)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);

	for (int round = 0; round < 40; round++) {
		g_autoptr(Symtab) plain = symtab_create();
		g_autoptr(Symtab) zoned = symtab_create();
		uint64_t offset = 0;

		for (int i = 0; i < 300; i++) {
			uint32_t size = 1 + g_rand_int(random) % (1 << g_rand_int(random) % 10);

			cr_assert(symtab_append(plain, offset, size, "f") &&
				  symtab_append(zoned, offset, size, "f"));
			offset += size + (g_rand_int(random) % 8 ? 0 : g_rand_int(random) % 500);
		}
		symtab_finish(zoned);
		cr_assert(zoned->zones && !plain->zones);
		for (uint64_t at = 0; at < offset + 1000; at++) {
			const struct symbol *a = symtab_find(plain, at),
					    *b = symtab_find(zoned, at);

			if (!a != !b || (a && a->offset != b->offset))
				cr_assert_fail("they differ at %" PRIu64, at);
		}
	}
}

Test(shortcuts, each_address_has_one_bucket_however_the_table_grows)
{
	enum { ADDRESSES = 100000, ROUNDS = 3 };
	g_autofree struct increment *increments = g_new0(struct increment, ADDRESSES * ROUNDS);
	g_autoptr(GArray) buckets = NULL;
	struct bucket_table table;

	for (size_t i = 0; i < ADDRESSES * ROUNDS; i++)
		increments[i] = (struct increment){ .address = i % ADDRESSES * 16,
						    .weight = 2,
						    .samples = 1 };
	bucket_table_init(&table);
	bucket_table_count(&table, increments, ADDRESSES * ROUNDS);
	buckets = bucket_table_finish(&table);

	cr_assert(buckets->len == ADDRESSES);
	for (size_t i = 0; i < ADDRESSES * ROUNDS; i++) {
		const struct bucket *bucket =
			&g_array_index(buckets, struct bucket, increments[i].bucket);

		if (bucket->address != increments[i].address || bucket->amount.samples != ROUNDS ||
		    bucket->amount.weight != 2 * ROUNDS)
			cr_assert_fail("sample %zu is counted wrongly", i);
	}
}
