/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The CPUs' time: how much each domain took, how much was idle, and how much is unaccounted for.
 * It is kept for the whole window, and for each interval.  Unknown values are NAN.
 */
#ifndef XENOPROF_ACCOUNT_LEDGER_H
#define XENOPROF_ACCOUNT_LEDGER_H

#include <math.h>

#include "account/pieces.h"

#define MAX_INTERVALS 100000
#define MAX_DOMAIN_INTERVALS (1 << 21)

/* In CPUs: 1.0 is one CPU all of the time.  If no time is known, in fractions of all samples. */
struct cpu_use {
	double cpus; /* All of the domain's work, sampled or not. */
	double modes[MODE_IDLE];
	double unknown; /* The part of cpus whose mode is unknown. */
	double with_idle; /* For the idle domain, with the time that CPUs slept. */

	/* What one unit of weight stands for, in a non-idle sample of the time event. */
	double per_weight;
};

/* One domain's CPU use, in the whole window or in one interval. */
struct usage {
	struct activity sum; /* Summed over the pieces. */
	/* Like work_with_event_ns, counts only the parts that have the time event. */
	double awake_with_event_ns;
	double work_with_event_ns;
	int64_t surplus; /* Samples that Xen took, and that the session does not account for. */

	struct cpu_use use;
	/* Before clamping to what the domain's vCPUs and the host can run. */
	double unclamped_cpus;
	double unseen_weight; /* Work that the source cannot sample, in the unit of a period. */
	struct usage *next;
};

/* The whole host's CPU use, in the whole window or in one interval. */
struct stretch {
	/* The recorded time, and that time multiplied by the number of CPUs. */
	double covered_ns, host_ns;
	struct usage *usages;
	double busy, idle, unaccounted; /* In the unit of struct cpu_use. */
};

struct ledger {
	const struct session *session;
	struct grid grid;
	uint32_t time_event; /* The event whose samples best tell where time went. */

	struct stretch whole, *intervals;
	bool has_untimed_work; /* Some domain has samples that stand for an unknown time. */
	bool knows_time, is_metered, knows_idle;
	bool splits_time; /* A domain's time can be shared among its samples. */
	/* Expected from the rate; 0 if no rate applies. */
	double expected_samples, delivered_samples;

	/* If set, this is called for each span, clipped to the window. */
	void (*visit_span)(void *context, const struct piece *piece);
	void *context;

	struct dictionary *usages;
	struct pieces pieces;
	unsigned int timings; /* A bit for each enum timing that some part had. */
};

/* Makes intervals of @seconds, from the start of the window.  0 chooses a suitable length. */
bool choose_grid(const struct session *session, double seconds, struct grid *grid_ret,
		 GError **error);

/* As many steps as the HTML page can hold, starting at round times of the clock. */
struct grid timeline_grid(const struct session *session);

struct ledger *ledger_create(const struct session *session, struct grid grid);
void ledger_destroy(struct ledger *ledger);
typedef struct ledger Ledger;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_destroy)

/* Between these two calls, add every sample of the part, also those outside the window. */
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

/* Makes an empty entry for a domain that did nothing in the interval. */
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
