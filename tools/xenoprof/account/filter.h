/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which samples a report or an export shows.  A sample passes or fails with its whole stack. */
#ifndef XENOPROF_ACCOUNT_FILTER_H
#define XENOPROF_ACCOUNT_FILTER_H

#include "account/aggregate.h"
#include "account/names.h"

/* It owns its lists.  All zeros lets everything pass. */
struct filter {
	/* The account looks these up in the session. */
	char **domains, **events;
	char **served, **waiters; /* The guests that a sample works for, or keeps waiting. */

	uint64_t excluded_events; /* A bit for each, by its index. */
	GArray *cpus, *pids, *tids;
	unsigned int modes; /* A bit for each. */

	/* These are patterns. */
	char **processes, **excluded_processes;
	char **images, **symbols, **excluded_symbols; /* For the sampled address. */
	char **in_stack, **not_in_stack; /* For the function of any frame. */

	/*
	 * An extra test, for a caller with its own names.  It must give the same answer for all
	 * addresses in one function.
	 */
	bool (*predicate)(const void *context, struct names *names, const struct origin *origin,
			  struct location location);
	const void *predicate_context;
};

void filter_clear(struct filter *filter);
typedef struct filter Filter;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Filter, filter_clear)

/* The DETAIL_* bits that the filter needs. */
unsigned int filter_details(const struct filter *filter);

/* Whether a domain's samples all pass, or all fail. */
bool takes_whole_domains(const struct filter *filter);

/* Applies all of the filter except its lists of domains and events. */
bool filter_passes(const struct filter *filter, struct names *names, const struct origin *origin,
		   struct location location);

/* If either argument is NULL, nothing matches. */
bool matches_any(char *const *patterns, const char *name);

#endif
