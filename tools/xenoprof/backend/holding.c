// SPDX-License-Identifier: GPL-2.0-or-later
#include "backend/holding.h"

void holding_put(struct holding *holding, struct xenoprof2_sample *sample, size_t *held_bytes)
{
	if (*held_bytes + sample->record.size > MAX_HELD_WITH_STACKS)
		sample->record.size = sizeof(*sample);
	if (*held_bytes + sample->record.size > MAX_HELD_BYTES) {
		holding->gains[COUNT_LOST]++;
		return;
	}
	holding->records = g_byte_array_append(holding->records ?: g_byte_array_new(),
					       (const uint8_t *)sample, sample->record.size);
	*held_bytes += sample->record.size;
}

void holding_drain(struct holding *holding, struct batch *batch, uint32_t key, bool is_last)
{
	struct yield yield = { .key = key, .begin = batch->records->len, .is_last = is_last };

	memcpy(yield.gains, holding->gains, sizeof(yield.gains));
	memset(holding->gains, 0, sizeof(holding->gains));
	if (holding->records) {
		g_byte_array_append(batch->records, holding->records->data, holding->records->len);
		g_byte_array_set_size(holding->records, 0);
	}
	batch_add_yield(batch, &yield);
}

void holding_clear(struct holding *holding)
{
	g_clear_pointer(&holding->records, g_byte_array_unref);
}
