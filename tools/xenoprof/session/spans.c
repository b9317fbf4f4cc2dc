// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/spans.h"

/* A recorder reads the clock, and then drains the rings.  Under load that can take seconds. */
#define MAX_DRAIN_NS (5 * NS_PER_SECOND)

/* The flush that ends a pause can come this long after sampling has resumed. */
#define MAX_RESUMING_NS (NS_PER_SECOND / 10)

struct span_list *span_list_create(size_t max_size)
{
	struct span_list *list = g_new0(struct span_list, 1);

	list->spans = g_array_new(false, false, sizeof(struct span));
	list->deltas = g_array_new(false, true, sizeof(struct count_delta));
	list->totals = g_array_new(false, true, sizeof(struct counts));
	list->last_deltas = g_array_new(false, true, sizeof(size_t));
	list->max_size = max_size;
	return list;
}

void span_list_destroy(struct span_list *list)
{
	if (!list)
		return;
	g_array_unref(list->last_deltas);
	g_array_unref(list->totals);
	g_array_unref(list->deltas);
	g_array_unref(list->spans);
	g_free(list);
}

struct counts span_list_totals(const struct span_list *list, uint32_t domain)
{
	return domain < list->totals->len ? g_array_index(list->totals, struct counts, domain) :
					    (struct counts){};
}

static bool is_full(const struct span_list *list)
{
	return list->spans->len && list->spans->len + list->deltas->len >= list->max_size;
}

static struct span *last_span(const struct span_list *list)
{
	return span_at(list, list->spans->len - 1);
}

static struct count_delta *open_delta(struct span_list *list, uint32_t domain)
{
	size_t *last = &g_array_index(list->last_deltas, size_t, domain);

	if (*last <= (is_full(list) ? last_span(list)->first_delta : list->first_open_delta)) {
		g_array_append_vals(list->deltas, &(struct count_delta){ .domain = domain }, 1);
		*last = list->deltas->len;
	}
	return &g_array_index(list->deltas, struct count_delta, *last - 1);
}

void span_list_add_counts(struct span_list *list, uint32_t domain, const struct counts *totals)
{
	struct counts *before;

	if (domain >= list->totals->len) {
		g_array_set_size(list->totals, domain + 1);
		g_array_set_size(list->last_deltas, domain + 1);
	}
	before = &g_array_index(list->totals, struct counts, domain);
	for (enum count i = 0; i < NR_COUNTS; i++) {
		if (totals->of[i] <= before->of[i])
			continue;
		open_delta(list, domain)->counts[i] += totals->of[i] - before->of[i];
		before->of[i] = totals->of[i];
	}
	before->is_final = totals->is_final;
	before->taken = totals->taken;
}

static void close_deltas(struct span_list *list)
{
	last_span(list)->nr_deltas = list->deltas->len - last_span(list)->first_delta;
	list->first_open_delta = list->deltas->len;
}

void span_list_add_clock(struct span_list *list, struct flush_clock clock)
{
	const struct flush_clock before = list->clock;
	uint64_t length_ns;

	clock.sampled_ns = MAX(clock.sampled_ns, before.sampled_ns);
	clock.ticks = MAX(clock.ticks, before.ticks);
	length_ns = clock.sampled_ns - before.sampled_ns;
	clock.time_ns = MIN(MAX(clock.time_ns, before.time_ns + length_ns), MAX_TIME_NS);
	list->clock = clock;
	list->has_stood_still = length_ns <= (list->has_stood_still ? MAX_RESUMING_NS : 0);

	/* A pause begins and ends with a flush, so the sampled time lies just before this clock. */
	if (!list->spans->len || (length_ns && !is_full(list)))
		g_array_append_vals(list->spans,
				    &(struct span){ .from_ns = clock.time_ns - length_ns,
						    .until_ns = clock.time_ns,
						    .cpus = clock.cpus,
						    .first_delta = list->first_open_delta },
				    1);
	else
		last_span(list)->until_ns += length_ns;
	last_span(list)->ticks += clock.ticks - before.ticks;
	close_deltas(list);
}

uint64_t span_list_estimate_time(const struct span_list *list, uint64_t sampled_ns,
				 uint64_t newest_ns)
{
	uint64_t unpaused_ns = sampled_ns + (list->clock.time_ns - list->clock.sampled_ns);

	return newest_ns > unpaused_ns + (list->has_stood_still ? 0 : MAX_DRAIN_NS) ? newest_ns :
										      unpaused_ns;
}

void span_list_finish(struct span_list *list)
{
	span_list_add_clock(list, list->clock);
}

void span_list_empty(struct span_list *list)
{
	g_array_set_size(list->spans, 0);
	g_array_set_size(list->deltas, 0);
	g_array_set_size(list->last_deltas, 0);
	g_array_set_size(list->last_deltas, list->totals->len);
	list->first_open_delta = 0;
}
