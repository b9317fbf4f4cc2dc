/* SPDX-License-Identifier: GPL-2.0-only */
/* A source interrupts every CPU now and then, and calls prof_sample() there. */

#ifndef PROFILER_SOURCE_H
#define PROFILER_SOURCE_H

#include "core.h"

/* The session's lock is held for each call. */
struct prof_source {
    bool (*available)(void);
    /* @period is the mean, in ns.  Covers the CPUs that are online now. */
    int (*start)(s_time_t period);
    /* On return, no CPU is taking a sample and none will. */
    void (*stop)(void);
    /* Optional; called a few times a second while the source runs. */
    void (*watch)(void);
};

extern const struct prof_source prof_timer_source;

#endif /* PROFILER_SOURCE_H */
