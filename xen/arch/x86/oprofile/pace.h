/* SPDX-License-Identifier: GPL-2.0-only */
/* The times at which a source samples. */

#ifndef OPROFILE_PACE_H
#define OPROFILE_PACE_H

#include "compat.h"

struct prof_pace {
    s_time_t period;
    s_time_t deadline;
    s_time_t arrears; /* By how much ticks have come late, and not made up. */
    uint64_t random;
};

#define PROF_MAX_ARREARS MILLISECS(250)

/*
 * Intervals vary by up to a quarter of the period either way, so that work
 * which repeats at the sampling rate is not always caught in the same place.
 */
static inline uint64_t prof_jitter(uint64_t *random, uint64_t period)
{
    *random = *random * 6364136223846793005UL + 1;

    return period - period / 4 + (((*random >> 44) * (period / 2 + 1)) >> 20);
}

/*
 * Lateness is made up for at no more than twice the rate: to drop it would
 * count busy stretches short, and a burst would only repeat one sample.
 */
static inline void prof_pace_advance(struct prof_pace *pace, s_time_t now)
{
    s_time_t interval = prof_jitter(&pace->random, pace->period), repaid;

    pace->arrears =
        MIN(MAX(pace->arrears + now - pace->deadline, 0), PROF_MAX_ARREARS);
    repaid = MIN(pace->arrears, interval / 2);
    pace->arrears -= repaid;
    pace->deadline = now + interval - repaid;
}

#endif /* OPROFILE_PACE_H */
