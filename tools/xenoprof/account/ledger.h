/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The CPUs' time: how much each domain took, how much was idle, and how much nothing tells
 * of.  It is kept for the whole window, and for each interval.  What is unknown is NAN.
 */
#ifndef XENOPROF_ACCOUNT_LEDGER_H
#define XENOPROF_ACCOUNT_LEDGER_H

#include <math.h>

#include "account/pieces.h"

#define MAX_INTERVALS 100000
#define MAX_DOMAIN_INTERVALS (1 << 21)

/* In CPUs: 1.0 is one CPU all of the time.  Where no time is known, in parts of all samples. */
struct cpu_use {
	double cpus; /* All of its work, also that for which it has no sample. */
	double modes[MODE_IDLE];
	double unknown; /* The part of its work that is in none of the modes. */
	double with_idle; /* For the idle domain, with the time that CPUs slept. */

	/* What one unit of a sample's weight stands for, if that is work of the time event. */
	double per_weight;
};

/* One domain in one stretch of time. */
struct usage {
	struct activity sum; /* Of its pieces. */
	double awake_with_event_ns; /* In the parts that have the time event. */
	double work_with_event_ns;
	int64_t surplus; /* Samples that Xen took, and that the session does not account for. */

	struct cpu_use use;
	double uncut_cpus; /* Before they were cut down to what its vCPUs and the host can run. */
	double unseen_weight; /* Of work that the source cannot sample, as if it were a period. */
	struct usage *next;
};

/* The window, or an interval of it. */
struct stretch {
	double covered_ns, host_ns; /* The time that was recorded, and that times the CPUs. */
	struct usage *usages;
	double busy, idle, unaccounted; /* In the unit of struct cpu_use. */
};

struct ledger {
	const struct session *session;
	struct grid grid;
	uint32_t time_event; /* Its samples tell where time went, as far as any do. */

	struct stretch whole, *intervals;
	bool has_untimed_work; /* A domain has samples, of which it is not known how long they took.
				*/
	bool knows_time, is_metered, knows_idle;
	bool splits_time; /* A domain's time can be shared among its samples. */
	double expected_samples, delivered_samples; /* By the rate; 0 if that does not apply. */

	/* If set, it gets each span in the window, or what the window has of it. */
	void (*visit_span)(void *context, const struct piece *piece);
	void *context;

	struct dictionary *usages;
	struct pieces pieces;
	unsigned int timings; /* A bit for each that a part had. */
};

/* The intervals of that length, from the start of the window.  0 is a length that suits it. */
bool choose_grid(const struct session *session, double seconds, struct grid *grid_ret,
		 GError **error);

/* As many as a page can have, which begin at round times of the clock. */
struct grid timeline_grid(const struct session *session);

struct ledger *ledger_create(const struct session *session, struct grid grid);
void ledger_destroy(struct ledger *ledger);
typedef struct ledger Ledger;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_destroy)

/* Between these two, it needs each of the part's samples, in the window or not. */
void ledger_begin_part(struct ledger *ledger, const struct part *part);
void ledger_end_part(struct ledger *ledger);

/* Returns the sample's interval. */
static inline uint32_t ledger_add_sample(struct ledger *ledger, const struct domain *domain,
					 const struct sample *sample)
{
	return pieces_add_sample(&ledger->pieces, domain, sample);
}

/* After the last part. */
void ledger_close(struct ledger *ledger);

#define WHOLE_WINDOW OUTSIDE_WINDOW

static inline const struct stretch *ledger_stretch(const struct ledger *ledger, uint32_t interval)
{
	return interval == WHOLE_WINDOW ? &ledger->whole : &ledger->intervals[interval];
}

/* For a domain that did nothing then, it makes an empty one. */
const struct usage *ledger_usage(struct ledger *ledger, uint32_t interval,
				 const struct domain *domain);

static inline int64_t interval_start_ns(const struct ledger *ledger, uint32_t interval)
{
	return ledger->grid.origin_ns + interval * ledger->grid.interval_ns;
}

/* Samples a second on a CPU that can be sampled, or NAN. */
double achieved_rate(const struct ledger *ledger);
bool falls_short_of_rate(const struct ledger *ledger);

#endif
