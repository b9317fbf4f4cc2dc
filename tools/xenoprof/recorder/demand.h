/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A demand is a subscriber's request, resolved for this host: which source serves it, and with
 * which events.  The host samples what all demands together need.
 */
#ifndef XENOPROF_RECORDER_DEMAND_H
#define XENOPROF_RECORDER_DEMAND_H

#include "backend/backend.h"
#include "events/spec.h"
#include "recorder/request.h"

struct demand {
	struct backend *backend;
	const struct source *source; /* NULL if the subscriber only counts. */
	bool is_named; /* The user named the source. */
	bool is_flexible; /* The user left the choice to us, so another source would do. */
	bool has_waits, has_wake_delays;
	uint32_t rate;
	struct xenoprof2_stacks stacks;
	struct xenoprof2_pmu pmu;
	GArray *specs; /* Of struct event_spec. */
	struct xenoprof2_events events; /* The events that need a counter. */
	GPtrArray *warnings;
};

/* The sources that a demand can choose from. */
struct source_candidates {
	struct backend *const *backends;
	const struct source *running; /* Or NULL. */
	GHashTable *failed; /* The sources to pass over. */
};

struct demand *demand_create(const struct request *request,
			     const struct source_candidates *candidates, GError **error);
struct demand *demand_ref(struct demand *demand);
void demand_unref(struct demand *demand);
typedef struct demand Demand;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Demand, demand_unref)

/* Returns 0 if every event has a fixed period. */
uint32_t demand_rate(const struct demand *demand);

/* Whether a busy CPU must reach the demand's rate.  A rare event or a fixed period need not. */
bool demand_expects_rate(const struct demand *demand);

/* The name of the PMU driver behind the source, or NULL if the source's name says enough. */
char *demand_device(const struct demand *demand);

/* Such as "cycles, instructions", or the name of a timer. */
char *demand_describe(const struct demand *demand);

/* The first backend that this host has, or NULL with the reason. */
struct backend *find_best_backend(struct backend *const *backends, GPtrArray *warnings,
				  GError **error);

/* The first backend that has counters, or NULL. */
struct backend *find_counting_backend(struct backend *const *backends);

/* The backend's source that counts events, or NULL. */
const struct source *counting_source(const struct backend *backend);

#endif
