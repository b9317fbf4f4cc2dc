/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The events that a report shows, and how much of each a row or a domain has. */
#ifndef XENOPROF_ACCOUNT_EVENTS_H
#define XENOPROF_ACCOUNT_EVENTS_H

#include "account/ratios.h"
#include "session/reader.h"

struct amount {
	uint64_t samples;
	double weight; /* The sum of their periods, and so an estimate of the event's count. */
};

/* A sample stands for its period. */
static inline uint64_t sample_weight(const struct sample *sample)
{
	return sample->period ?: 1;
}

static inline void add_amount(struct amount *sum, struct amount amount)
{
	sum->samples += amount.samples;
	sum->weight += amount.weight;
}

/* Every share goes by weight, never by samples. */
static inline double amount_percent(struct amount part, struct amount whole)
{
	return whole.weight ? 100 * part.weight / whole.weight : 0;
}

static inline long long whole_count(double weight)
{
	return MIN(weight, 0x1p62);
}

struct event_columns {
	size_t count; /* Rows are ranked by the first event. */
	uint32_t events[MAX_EVENTS];
	int column_of[MAX_EVENTS]; /* By event; -1 for events that are not shown. */
	struct amount totals[MAX_EVENTS]; /* By column, whatever the other filters. */
	struct ratio_use ratios[NR_RATIOS];
	size_t nr_ratios;
};

/*
 * If @names is NULL, chooses all of the session's events.  @totals is indexed by event, and
 * @excluded has a bit for each event.
 */
bool choose_events(struct event_columns *columns, const struct session *session,
		   const struct amount *totals, char *const *names, uint64_t excluded,
		   GError **error);

const char *event_name(const struct session *session, uint32_t event);

/* Whether the event's periods are times, in ns. */
bool is_clock_event(const struct session *session, uint32_t event);

/* Finds the first event whose weights grow with time, as cycles do; or else gives event 0. */
bool find_time_event(const struct session *session, uint32_t *event_ret);

/* As a share of the total of the column's event.  @amounts may be NULL, which gives 0. */
double column_percent(const struct event_columns *columns, const struct amount *amounts,
		      size_t column);

/* Negative if there are too few samples to tell. */
double column_ratio(const struct ratio_use *use, const struct amount *amounts);

#endif
