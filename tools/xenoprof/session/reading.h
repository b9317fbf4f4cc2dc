/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Exact counts for each domain, over some time. */
#ifndef XENOPROF_SESSION_READING_H
#define XENOPROF_SESSION_READING_H

#include "session/model.h"
#include "xenoprof2.h"

enum count_state { COUNTED, NOT_SUPPORTED, NO_COUNTER_LEFT };

struct stat_event {
	const char *name, *kind;
	enum count_state state;
};

struct stat_row {
	const struct domain *domain; /* NULL for the whole host. */
	uint64_t counts[XENOPROF2_MAX_EVENTS]; /* The clock event's count is in ns. */
	uint64_t runstates_ns[NR_RUNSTATES]; /* Of all its vCPUs; all 0 if unknown. */
};

struct reading {
	uint64_t time_ns; /* Since counting began. */
	uint64_t elapsed_ns; /* The time that the counts cover. */
	struct stat_event events[XENOPROF2_MAX_EVENTS];
	size_t nr_events;
	GArray *domains; /* Of struct stat_row. */
	struct stat_row total;
};

#endif
