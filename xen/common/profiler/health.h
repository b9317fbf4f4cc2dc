/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Checks that the source really samples each CPU, at roughly the requested
 * rate.  The session's lock is held for each call.
 */

#ifndef PROFILER_HEALTH_H
#define PROFILER_HEALTH_H

#include "core.h"

int prof_health_start(s_time_t period);
void prof_health_stop(void);

/* Called a few times a second, between start and stop. */
void prof_health_check(void);

/* Fills in ticks, ticking_cpus and starved_cpus. */
void prof_health_describe(struct xenoprof2_info *info);

#endif /* PROFILER_HEALTH_H */
