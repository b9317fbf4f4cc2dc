/* SPDX-License-Identifier: GPL-2.0-only */
/* The times at which a timer samples. */

#ifndef PROFILER_TICK_SCHEDULE_H
#define PROFILER_TICK_SCHEDULE_H

#include "compat.h"

/* Paces that begin alike have the same intervals, and so as many ticks. */
struct prof_tick_schedule {
    s_time_t period;
    s_time_t deadline;
    uint64_t random;
};

/* In periods.  To step over more, as after a suspend, would take too long. */
#define PROF_MAX_SKIPPED 1024

/* Only its high bits are good. */
static inline uint64_t prof_random(uint64_t *state)
{
    return *state = *state * 6364136223846793005UL + 1;
}

/*
 * Intervals vary by up to a quarter of the period either way, so that work
 * which repeats at the sampling rate is not always caught in the same place.
 */
static inline uint64_t prof_jitter(uint64_t *random, uint64_t period)
{
    return period - period / 4 +
           (((prof_random(random) >> 44) * (period / 2 + 1)) >> 20);
}

/*
 * Ticks that were missed are not made up for.  They would go to what runs now,
 * and give it more time than has passed.
 */
static inline void prof_tick_schedule_advance(
    struct prof_tick_schedule *schedule, s_time_t now)
{
    if ( now - schedule->deadline > PROF_MAX_SKIPPED * schedule->period )
        schedule->deadline = now;

    do
        schedule->deadline += prof_jitter(&schedule->random, schedule->period);
    while ( schedule->deadline <= now );
}

#endif /* PROFILER_PACE_H */
