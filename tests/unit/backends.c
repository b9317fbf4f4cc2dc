// SPDX-License-Identifier: GPL-2.0-or-later
/* What the backends have in common: from Xen's rings, or from a thread's samples, to a batch. */
#include <criterion/criterion.h>

#include "backend/backends.h"
#include "backend/sample_queue.h"
#include "backend/rings.h"

#define RING_BYTES 4096
#define DATA_OFFSET 4096

static struct batch *batch;
static struct rings rings;

static void set_up(void)
{
	batch = batch_create();
	rings.buffer = (struct mapped_buffer){
		{ .nr_rings = 2, .ring_bytes = RING_BYTES, .data_offset = DATA_OFFSET },
		g_malloc0(DATA_OFFSET + 2 * RING_BYTES)
	};
}

static void tear_down(void)
{
	batch_destroy(batch);
	g_free(rings.buffer.memory);
}

TestSuite(backends, .init = set_up, .fini = tear_down);

static void put(uint32_t n, uint16_t type, uint64_t ip)
{
	struct xenoprof2_ring *ring = buffer_ring(&rings.buffer, n);
	const struct xenoprof2_sample sample = { { type, sizeof(sample) }, .ip = ip };

	memcpy((uint8_t *)buffer_data(&rings.buffer, n) + ring->head, &sample, sizeof(sample));
	ring->head += sizeof(sample);
	ring->taken += type == XENOPROF2_RECORD_SAMPLE;
}

Test(backends, a_drain_copies_each_sample_once_and_gives_what_the_counts_have_gained)
{
	struct xenoprof2_ring *second = buffer_ring(&rings.buffer, 1);
	struct domain_delta first = {}, next = {};

	put(0, XENOPROF2_RECORD_SAMPLE, 1);
	put(0, 99, 2);
	put(1, XENOPROF2_RECORD_SAMPLE, 3);
	second->taken += second->lost = 5;
	cr_assert(rings_drain(&rings, batch, &first, 0, true));
	cr_assert_eq(batch->records->len, 2 * sizeof(struct xenoprof2_sample));
	cr_assert(record_at(batch, 0)[0].ip == 1 && record_at(batch, 0)[1].ip == 3);
	cr_assert(first.increments[COUNT_LOST] == 5 && !first.unexplained);

	batch_empty(batch);
	second->lost += 2;
	second->taken += 3;
	cr_assert(rings_drain(&rings, batch, &next, 0, true));
	cr_assert(!batch->records->len && next.increments[COUNT_LOST] == 2 &&
		  next.unexplained == 1);
}

Test(backends, a_corrupt_ring_is_refused)
{
	buffer_ring(&rings.buffer, 0)->head = RING_BYTES + 8;
	cr_assert_not(rings_drain(&rings, batch, &(struct domain_delta){}, 0, false));
	buffer_ring(&rings.buffer, 0)->head = 64;
	cr_assert_not(rings_drain(&rings, batch, &(struct domain_delta){}, 0, false));
}

Test(backends, rings_leave_room_for_later_domains_unless_the_user_gave_their_size)
{
	cr_assert_eq(choose_ring_pages(40000, false, 4, 65536), 16);
	cr_assert_eq(choose_ring_pages(1 << 20, false, 4096, 65536), 8);
	cr_assert_eq(choose_ring_pages(1 << 20, true, 4096, 65536), 256);
	cr_assert_eq(choose_ring_pages(0, false, 4, 65536), 0);
}

Test(backends, queued_samples_lose_their_stacks_before_any_is_lost)
{
	static union {
		struct xenoprof2_sample sample;
		uint8_t bytes[8192];
	} record;
	uint64_t taken = 0, with_stacks = 0, stored = 0;
	struct sample_queue queue = {};
	size_t queued_bytes = 0;

	for (; !queue.increments[COUNT_LOST]; taken++) {
		record.sample.record.size = sizeof(record);
		sample_queue_put(&queue, &record.sample, &queued_bytes);
	}
	sample_queue_drain(&queue, batch, 7, false);
	for (uint32_t at = 0; at < batch->records->len;
	     at += record_at(batch, at)->record.size, stored++)
		with_stacks += record_at(batch, at)->record.size == sizeof(record);

	cr_assert_eq(with_stacks, MAX_QUEUE_BYTES_WITH_STACKS / sizeof(record));
	cr_assert(stored > 10 * with_stacks &&
		  stored + delta_at(batch, 0)->increments[COUNT_LOST] == taken);
	sample_queue_clear(&queue);
}

Test(backends, a_source_is_known_in_any_case_and_a_wrong_one_gets_the_list)
{
	g_autoptr(GError) error = NULL;

	cr_assert(check_source_name("NMI-Timer", NULL) && check_source_name("poll", NULL));
	cr_assert(!check_source_name("hpet", &error) &&
		  strstr(error->message, "auto, counters, nmi-timer"));
}
