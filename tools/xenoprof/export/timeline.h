/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each domain's work through time, from the selected samples of a report's first event. */
#ifndef XENOPROF_EXPORT_TIMELINE_H
#define XENOPROF_EXPORT_TIMELINE_H

#include "account/account.h"

struct timeline {
	const struct account *account;
	uint64_t first_ns, last_ns, samples;
	size_t steps; /* 0 if the samples have no times. */
	GHashTable *amounts;
};

void timeline_init(struct timeline *timeline, const struct account *account);
void timeline_deinit(struct timeline *timeline);

/* For each step, its Xen, kernel and user time; or NULL if the domain has none. */
const struct amount *timeline_of(const struct timeline *timeline, const struct domain *domain);

#endif
