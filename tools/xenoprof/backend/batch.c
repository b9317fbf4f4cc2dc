// SPDX-License-Identifier: GPL-2.0-or-later
#include "backend/batch.h"

/*
 * Preallocated, since untouched pages cost nothing, while growing an array touches all new pages.
 */
#define USUAL_MOST_BYTES (32 << 20)

static void clear_change(void *change)
{
	scheduling_clear(&((struct scheduling_change *)change)->scheduling);
}

struct batch *batch_create(void)
{
	struct batch *batch = g_new0(struct batch, 1);

	batch->new_domains = domain_list_create();
	batch->deltas = g_array_new(false, false, sizeof(struct domain_delta));
	batch->records = g_byte_array_sized_new(USUAL_MOST_BYTES);
	batch->vcpu_counts = vcpu_counts_create();
	batch->scheduling_changes = g_array_new(false, false, sizeof(struct scheduling_change));
	g_array_set_clear_func(batch->scheduling_changes, clear_change);
	return batch;
}

void batch_destroy(struct batch *batch)
{
	g_free(batch->warning);
	g_array_unref(batch->scheduling_changes);
	g_array_unref(batch->vcpu_counts);
	g_byte_array_unref(batch->records);
	g_array_unref(batch->deltas);
	g_ptr_array_unref(batch->new_domains);
	g_free(batch);
}

void batch_empty(struct batch *batch)
{
	g_ptr_array_set_size(batch->new_domains, 0);
	g_free(batch->warning);
	*batch = (struct batch){ .new_domains = batch->new_domains,
				 .deltas = g_array_set_size(batch->deltas, 0),
				 .records = g_byte_array_set_size(batch->records, 0),
				 .vcpu_counts = g_array_set_size(batch->vcpu_counts, 0),
				 .scheduling_changes =
					 g_array_set_size(batch->scheduling_changes, 0) };
}

void batch_add_delta(struct batch *batch, struct domain_delta *delta)
{
	uint64_t any = delta->unexplained | delta->is_last;

	delta->end = batch->records->len;
	for (enum count i = 0; i < NR_COUNTS; i++)
		any |= delta->increments[i];
	if (any || delta->end > delta->begin)
		g_array_append_vals(batch->deltas, delta, 1);
}

void batch_add_scheduling(struct batch *batch, uint32_t key, const struct scheduling *scheduling)
{
	const struct scheduling_change change = { key, scheduling_copy(scheduling) };

	g_array_append_val(batch->scheduling_changes, change);
}

uint32_t next_domain_key(void)
{
	static int last;

	return g_atomic_int_add(&last, 1) + 1;
}
