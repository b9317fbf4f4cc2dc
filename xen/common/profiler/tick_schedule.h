/* SPDX-License-Identifier: GPL-2.0-only */
/* The times at which a timer samples. */

#ifndef PROFILER_TICK_SCHEDULE_H
#define PROFILER_TICK_SCHEDULE_H

#include "compat.h"

/*
 * Schedules with the same period and random seed have the same intervals, and
 * so the same number of ticks.
 */
struct prof_tick_schedule {
    s_time_t period;
    s_time_t deadline;
    uint64_t random;
};

/* In periods.  Stepping over more, as after a suspend, would take too long. */
#define PROF_MAX_SKIPPED 1024

/* A linear congruential generator: use only the result's high bits. */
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
 * Missed ticks are skipped.  Taken late, they would sample what runs now, and
 * attribute more time to it than has passed.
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
