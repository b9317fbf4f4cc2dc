/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Whether a source really samples each CPU, at something like its rate.  The
 * session's lock is held for each call.
 */

#ifndef PROFILER_HEALTH_H
#define PROFILER_HEALTH_H

#include "core.h"

int prof_health_start(s_time_t period);
void prof_health_stop(void);

/* A few times a second, in between. */
void prof_health_check(void);

/* Fills in ticks, ticking_cpus and starved_cpus. */
void prof_health_describe(struct xenoprof2_info *info);

#endif /* PROFILER_PULSE_H */
