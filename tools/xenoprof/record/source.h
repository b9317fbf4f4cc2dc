/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Choosing what drives the sampling: the best that Xen has, and that really ticks. */
#ifndef XENOPROF_RECORD_SOURCE_H
#define XENOPROF_RECORD_SOURCE_H

#include "host/profiler.h"

struct source {
	uint32_t id; /* XENOPROF2_SOURCE_* */
	const char *name;
	const char *device; /* NULL if the name says it all. */
};

/* @wanted is "auto", a source's name, or a device's. */
bool check_source_name(const char *wanted, GError **error);

/* Adds to @warnings each source that was passed over as it did not tick. */
const struct source *start_source(struct host *host, const char *wanted, uint32_t rate,
				  GPtrArray *warnings, GError **error);

#endif
