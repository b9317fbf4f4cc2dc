// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/ring_reader.h"

bool drain_ring(struct xenoprof2_ring *ring, const uint8_t *data, uint32_t size,
		ring_visitor *visit, void *context)
{
	uint64_t head = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->tail;

	if (head == tail)
		return true;
	if (head - tail > size || tail % 8)
		return false;

	while (tail != head) {
		uint32_t offset = tail & (size - 1);
		const struct xenoprof2_record *record = (const void *)(data + offset);
		uint32_t length = record->size;

		if (!length || length % 8 || length > size - offset || length > head - tail)
			return false;
		if (record->type == XENOPROF2_RECORD_SAMPLE &&
		    length >= sizeof(struct xenoprof2_sample))
			visit(context, (const struct xenoprof2_sample *)record);
		tail += length;
	}

	__atomic_store_n(&ring->tail, tail, __ATOMIC_RELEASE);
	return true;
}
