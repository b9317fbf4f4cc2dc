/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From perf's events to the session's. */
#ifndef XENOPROF_IMPORT_PERF_EVENTS_H
#define XENOPROF_IMPORT_PERF_EVENTS_H

#include "import/perf_file.h"
#include "session/builder.h"

/* The event of an attr that takes no samples. */
#define NO_EVENT UINT32_MAX

/* Sets the builder's events, rate and stack depth, and each attr's event. */
bool import_perf_events(struct perf_file *file, struct builder *builder, GError **error);

/* Whether its samples go on while a CPU sleeps. */
static inline bool is_wall_clock(const struct perf_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_CPU_CLOCK;
}

#endif
