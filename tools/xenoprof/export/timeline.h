/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each domain's work through time, from the selected samples of a report's first event. */
#ifndef XENOPROF_EXPORT_TIMELINE_H
#define XENOPROF_EXPORT_TIMELINE_H

#include "report/report.h"

struct timeline {
	const struct report *report;
	uint64_t first_ns, last_ns, samples;
	size_t steps; /* 0 if the samples have no times. */
	GHashTable *amounts;
};

void timeline_init(struct timeline *timeline, const struct report *report);
void timeline_deinit(struct timeline *timeline);

/* For each step, its Xen, kernel and user time; or NULL if the domain has none. */
const struct amount *timeline_of(const struct timeline *timeline, const struct domain *domain);

#endif
