/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A part's time, cut at the edges of the window and of the intervals, with what each domain
 * did in each piece.  Counts are known only by span.  Where a cut goes through a span, they
 * are shared out by its samples, so that adjacent windows add up to the whole.
 */
#ifndef XENOPROF_ACCOUNT_PIECES_H
#define XENOPROF_ACCOUNT_PIECES_H

#include "session/reader.h"

#define OUTSIDE_WINDOW UINT32_MAX

/* Intervals of the wall clock. */
struct grid {
	int64_t origin_ns, interval_ns; /* An interval of 0 is all of time. */
	uint32_t count;
};

/* One domain in one piece.  The weights and times are of the time event. */
struct activity {
	const struct domain *domain;
	uint64_t counts[NR_COUNTS];
	uint64_t samples, work_samples; /* Of all events; of the time event, without idle ones. */
	double weights[NR_MODES];

	/* Unless the part is metered: the time that samples stand for. */
	double work_ns, idle_ns,
		missing_ns; /* The missing samples are the lost and the filtered. */

	struct activity *next;
};

struct piece {
	uint64_t starts_ns; /* It has the samples from then until the next piece starts. */
	uint32_t interval; /* Or OUTSIDE_WINDOW. */
	size_t first_span, nr_spans;
	bool continues_span; /* Of the piece before it. */

	uint64_t from_ns, until_ns, ticks; /* Its spans', as far as they lie in it. */
	double covered_ns, host_ns; /* Their length, and that times the CPUs. */
	struct activity *activities;
};

/* What a sample's time is known by. */
enum timing {
	TIMING_NONE, /* Times have no unit, and only their shares mean something. */
	TIMING_METERED, /* Xen measured each domain's time. */
	TIMING_TICKS,
	TIMING_RATE,
	TIMING_PERIODS, /* They are times, where a sample has one; else by the rate. */
};

struct pieces {
	const struct session *session;
	const struct part *part;
	uint32_t time_event;
	enum timing timing;
	GArray *list;

	double *tick_ns; /* By span. */
	double tick_sum, weighted_tick_sum; /* Over all of the part's samples. */
	struct dictionary *activities;
	GArray *recent; /* By domain key, where its last sample went. */
};

/* With @keeps_spans, no piece has more than one span. */
void pieces_init(struct pieces *pieces, const struct session *session, const struct part *part,
		 struct grid grid, uint32_t time_event, bool keeps_spans);
void pieces_deinit(struct pieces *pieces);

/* Also one outside the window.  Returns its piece's interval. */
uint32_t pieces_add_sample(struct pieces *pieces, const struct domain *domain,
			   const struct sample *sample);

/* Once all samples are there: fills in the counts and the times. */
void pieces_share_out(struct pieces *pieces);

static inline struct piece *piece_at(const struct pieces *pieces, size_t i)
{
	return &g_array_index(pieces->list, struct piece, i);
}

/* It makes it, if need be. */
struct activity *piece_activity(struct pieces *pieces, size_t piece, const struct domain *domain);

#endif
