// SPDX-License-Identifier: GPL-2.0-or-later
#include "backend/ring_reader.h"

inline bool drain_records(struct xenoprof2_ring *ring, const uint8_t *data, uint32_t size,
			  uint32_t limit, record_visitor *visit, void *context)
{
	uint64_t head = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->tail;

	if (head == tail)
		return true;
	if (head - tail > size || tail % 8)
		return false;

	for (uint64_t first = tail; tail != head && tail - first < limit;) {
		uint32_t offset = tail & (size - 1);
		const struct xenoprof2_record *record = (const void *)(data + offset);
		uint32_t length = record->size;

		if (!length || length % 8 || length > size - offset || length > head - tail)
			return false;
		visit(context, record);
		tail += length;
	}

	__atomic_store_n(&ring->tail, tail, __ATOMIC_RELEASE);
	return true;
}
