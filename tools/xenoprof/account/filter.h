/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which samples a report or an export shows.  A sample passes or fails with its whole stack. */
#ifndef XENOPROF_ACCOUNT_FILTER_H
#define XENOPROF_ACCOUNT_FILTER_H

#include "account/aggregate.h"
#include "account/names.h"

/* It owns its lists.  All zeros lets everything pass. */
struct filter {
	char **domains, **events; /* The report looks these up in the session. */
	char **processes;
	GArray *pids;
	unsigned int modes; /* A bit for each. */
	char **images, **symbols, **excluded_symbols; /* Patterns, for the sampled address. */
};

void filter_clear(struct filter *filter);
typedef struct filter Filter;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Filter, filter_clear)

/* What the buckets must keep apart, for the filter to judge them. */
unsigned int filter_details(const struct filter *filter);

/* By all but domain and event. */
bool filter_passes(const struct filter *filter, struct names *names, const struct bucket_key *key,
		   struct location location);

#endif
