/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What was counted beside the samples, and when.  A file has running totals and a clock
 * at each flush.  A span is the time of sampling between two flushes, with what the
 * totals gained in it.  Between two spans, sampling was paused.
 */
#ifndef XENOPROF_SESSION_SPANS_H
#define XENOPROF_SESSION_SPANS_H

#include "session/model.h"

struct span {
	uint64_t from_ns, until_ns;
	uint64_t ticks; /* How often each CPU was sampled, or 0 if unknown. */
	uint64_t cpus; /* That were online, or 0 if the session's info tells. */
	size_t first_gain, nr_gains;
};

/* Of one domain in one span.  A span can have several for a domain. */
struct gain {
	uint32_t domain;
	uint64_t counts[NR_COUNTS];
};

struct span_list {
	GArray *spans; /* In order, and none overlapping. */
	GArray *gains;
	GArray *totals; /* By domain key: the struct counts that came last. */
	size_t max_size; /* Past so many spans and gains, the last span grows. */

	struct flush_clock clock; /* The last one. */
	bool has_stood_still;
	size_t first_open_gain;
	GArray *last_gains; /* By domain key: an index in gains, plus 1. */
};

struct span_list *span_list_create(size_t max_size);
void span_list_destroy(struct span_list *list);

/* These two take the records in the order of the file. */
void span_list_add_counts(struct span_list *list, uint32_t domain, const struct counts *totals);
void span_list_add_clock(struct span_list *list, struct flush_clock clock);

/*
 * For a clock that tells only how long sampling has run: the time at which it was read,
 * judged by the newest sample before it.
 */
uint64_t span_list_estimate_time(const struct span_list *list, uint64_t sampled_ns,
				 uint64_t newest_ns);

/* Counts that no clock follows go to the last span.  There is then at least one. */
void span_list_finish(struct span_list *list);

/* Forgets the spans.  Later ones go on from the same totals and clock. */
void span_list_empty(struct span_list *list);

static inline struct span *span_at(const struct span_list *list, size_t i)
{
	return &g_array_index(list->spans, struct span, i);
}

static inline const struct gain *gain_at(const struct span_list *list, const struct span *span,
					 size_t i)
{
	return &g_array_index(list->gains, struct gain, span->first_gain + i);
}

/* All zeros for a domain that has had none. */
struct counts span_list_totals(const struct span_list *list, uint32_t domain);

#endif
