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

/* Equal intervals of wall-clock time. */
struct grid {
	int64_t origin_ns, interval_ns; /* With an interval of 0, time is not cut. */
	uint32_t count;
};

/* One domain in one piece.  The weights and times are of the time event. */
struct activity {
	const struct domain *domain;
	uint64_t counts[NR_COUNTS];
	/* samples counts all events; work_samples counts the time event's non-idle samples. */
	uint64_t samples, work_samples;
	double weights[NR_MODES];

	/* Unless the part is metered: the time that samples stand for. */
	/* The missing samples are the lost and the filtered. */
	double work_ns, idle_ns, missing_ns;

	struct activity *next;
};

struct piece {
	/* The piece has the samples from this time until the next piece starts. */
	uint64_t starts_ns;
	uint32_t interval; /* Or OUTSIDE_WINDOW. */
	size_t first_span, nr_spans;
	bool continues_span; /* Its first span began in the previous piece. */

	uint64_t from_ns, until_ns, ticks; /* Of its spans, clipped to the piece. */
	/* The spans' length, and that multiplied by the number of CPUs. */
	double covered_ns, host_ns;
	struct activity *activities;
};

/* How the time that a sample stands for is known. */
enum timing {
	TIMING_NONE, /* Times have no unit, and only their shares mean something. */
	TIMING_METERED, /* Xen measured each domain's time. */
	TIMING_TICKS,
	TIMING_RATE,
	TIMING_PERIODS, /* A sample's period is its time; one without a period goes by the rate. */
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
	GArray *recent; /* By domain key: where the domain's last sample went. */
};

/* With @keeps_spans, no piece has more than one span. */
void pieces_init(struct pieces *pieces, const struct session *session, const struct part *part,
		 struct grid grid, uint32_t time_event, bool keeps_spans);
void pieces_deinit(struct pieces *pieces);

/* Takes samples outside the window too.  Returns the interval of the sample's piece. */
uint32_t pieces_add_sample(struct pieces *pieces, const struct domain *domain,
			   const struct sample *sample);

/* Once all samples are there: fills in the counts and the times. */
void pieces_share_out(struct pieces *pieces);

static inline struct piece *piece_at(const struct pieces *pieces, size_t i)
{
	return &g_array_index(pieces->list, struct piece, i);
}

/* Creates the activity if it does not exist. */
struct activity *piece_activity(struct pieces *pieces, size_t piece, const struct domain *domain);

#endif
