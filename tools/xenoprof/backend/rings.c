// SPDX-License-Identifier: GPL-2.0-or-later
#include "backend/rings.h"

#include "backend/ring_reader.h"

/* For larger copies the C library uses "rep movsb", which an emulator runs a byte at a time. */
#define PIECE_BYTES 2048

struct copying {
	uint8_t *to;
	uint64_t count;
};

static void copy_sample(void *context, const struct xenoprof2_record *record)
{
	struct copying *copying = context;

	if (record->type != XENOPROF2_RECORD_SAMPLE ||
	    record->size < sizeof(struct xenoprof2_sample))
		return;
	copying->to = mempcpy(copying->to, record, sizeof(struct xenoprof2_sample));
	for (size_t done = sizeof(struct xenoprof2_sample); done < record->size;
	     done += PIECE_BYTES)
		copying->to = mempcpy(copying->to, (const uint8_t *)record + done,
				      MIN(record->size - done, PIECE_BYTES));
	copying->count++;
}

static bool copy_ring(struct rings *rings, uint32_t n, GByteArray *records)
{
	struct xenoprof2_ring *ring = buffer_ring(&rings->buffer, n);
	uint32_t size = rings->buffer.layout.ring_bytes, before = records->len;
	uint64_t waiting = read_shared(ring->head) - ring->tail;
	struct copying copying = {};
	bool is_sound;

	if (!waiting || waiting > size)
		return !waiting;
	copying.to = g_byte_array_set_size(records, before + waiting)->data + before;
	is_sound = drain_records(ring, buffer_data(&rings->buffer, n), size, waiting, copy_sample,
				 &copying);
	g_byte_array_set_size(records, copying.to - records->data);
	rings->copied += copying.count;
	return is_sound;
}

static void pass_on(uint64_t *increments, uint64_t *passed, const uint64_t *totals, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		increments[i] += totals[i] - passed[i];
		passed[i] = totals[i];
	}
}

bool rings_drain(struct rings *rings, struct batch *batch, struct domain_delta *delta,
		 uint32_t nr_metered, bool is_quiescent)
{
	uint64_t counts[NR_COUNTS] = {}, metered[XENOPROF2_MAX_EVENTS] = {}, taken = 0;
	int64_t unexplained;

	for (uint32_t n = 0; n < rings->buffer.layout.nr_rings; n++) {
		const struct xenoprof2_ring *ring = buffer_ring(&rings->buffer, n);

		if (!copy_ring(rings, n, batch->records))
			return false;
		taken += read_shared(ring->taken);
		counts[COUNT_LOST] += read_shared(ring->lost);
		counts[COUNT_FILTERED] += read_shared(ring->filtered);
		counts[COUNT_THROTTLED] += read_shared(ring->throttled);
		counts[COUNT_AWAKE_NS] += read_shared(ring->awake_ns);
		counts[COUNT_ASLEEP_NS] += read_shared(ring->asleep_ns);
		for (uint32_t i = 0; i < nr_metered; i++)
			metered[i] += read_shared(ring->counts[i]);
	}
	pass_on(delta->increments, rings->counts, counts, NR_COUNTS);
	pass_on(delta->metered, rings->metered, metered, nr_metered);

	if (is_quiescent) {
		unexplained = taken - rings->copied - counts[COUNT_LOST] - counts[COUNT_FILTERED];
		delta->unexplained += unexplained - rings->unexplained;
		rings->unexplained = unexplained;
	}
	return true;
}

/* Half of Xen's allowance is left for later domains, and for rings that replace others. */
uint32_t choose_ring_pages(uint64_t bytes, bool is_exact, uint64_t nr_rings, uint64_t max_pages)
{
	uint32_t pages = !!bytes;

	while ((uint64_t)pages * XENOPROF2_PAGE_SIZE < bytes && pages < XENOPROF2_MAX_RING_PAGES &&
	       (is_exact || nr_rings * pages * 2 <= max_pages / 2))
		pages *= 2;
	return pages;
}
