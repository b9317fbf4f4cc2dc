// SPDX-License-Identifier: GPL-2.0-or-later
#include "backend/sample_queue.h"

void sample_queue_put(struct sample_queue *queue, struct xenoprof2_sample *sample,
		      size_t *queued_bytes)
{
	if (*queued_bytes + sample->record.size > MAX_QUEUE_BYTES_WITH_STACKS)
		sample->record.size = sizeof(*sample);
	if (*queued_bytes + sample->record.size > MAX_QUEUE_BYTES) {
		queue->increments[COUNT_LOST]++;
		return;
	}
	queue->records = g_byte_array_append(queue->records ?: g_byte_array_new(),
					     (const uint8_t *)sample, sample->record.size);
	*queued_bytes += sample->record.size;
}

void sample_queue_drain(struct sample_queue *queue, struct batch *batch, uint32_t key, bool is_last)
{
	struct domain_delta delta = { .key = key,
				      .begin = batch->records->len,
				      .is_last = is_last };

	memcpy(delta.increments, queue->increments, sizeof(delta.increments));
	memset(queue->increments, 0, sizeof(queue->increments));
	if (queue->records) {
		g_byte_array_append(batch->records, queue->records->data, queue->records->len);
		g_byte_array_set_size(queue->records, 0);
	}
	batch_add_delta(batch, &delta);
}

void sample_queue_clear(struct sample_queue *queue)
{
	g_clear_pointer(&queue->records, g_byte_array_unref);
}
