/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What was counted beside the samples, and when.  A file has running totals and a clock at each
 * flush.  A span is the time of sampling between two flushes, with the totals' deltas over it.
 * Between two spans, sampling was paused.
 */
#ifndef XENOPROF_SESSION_SPANS_H
#define XENOPROF_SESSION_SPANS_H

#include "session/model.h"

struct span {
	uint64_t from_ns, until_ns;
	uint64_t ticks; /* How often each CPU was sampled, or 0 if unknown. */
	uint64_t cpus; /* The number of online CPUs, or 0 to use the session's info. */
	size_t first_delta, nr_deltas;
};

/* How much one domain's counts grew in one span.  A span can have several for a domain. */
struct count_delta {
	uint32_t domain;
	uint64_t counts[NR_COUNTS];
};

struct span_list {
	GArray *spans; /* In order, and none overlapping. */
	GArray *deltas;
	GArray *totals; /* By domain key: the struct counts that came last. */
	size_t max_size; /* Past this many spans and deltas, the last span grows instead. */

	struct flush_clock clock; /* The last clock that was added. */
	bool has_stood_still;
	size_t first_open_delta;
	GArray *last_deltas; /* By domain key: an index in deltas, plus 1. */
};

struct span_list *span_list_create(size_t max_size);
void span_list_destroy(struct span_list *list);

/* These two take the records in the order of the file. */
void span_list_add_counts(struct span_list *list, uint32_t domain, const struct counts *totals);
void span_list_add_clock(struct span_list *list, struct flush_clock clock);

/*
 * For an old clock record, which has only how long sampling has run: estimates when it was written,
 * from the newest sample before it.
 */
uint64_t span_list_estimate_time(const struct span_list *list, uint64_t sampled_ns,
				 uint64_t newest_ns);

/* Counts that no clock follows go to the last span.  Afterwards the list has at least one span. */
void span_list_finish(struct span_list *list);

/* Removes the spans.  Later spans continue from the same totals and clock. */
void span_list_empty(struct span_list *list);

static inline struct span *span_at(const struct span_list *list, size_t i)
{
	return &g_array_index(list->spans, struct span, i);
}

static inline const struct count_delta *span_delta_at(const struct span_list *list,
						      const struct span *span, size_t i)
{
	return &g_array_index(list->deltas, struct count_delta, span->first_delta + i);
}

/* All zeros for a domain that has had no counts. */
struct counts span_list_totals(const struct span_list *list, uint32_t domain);

#endif
