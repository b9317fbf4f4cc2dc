/* SPDX-License-Identifier: GPL-2.0-only */

#include "pace.h"
#include "rhythm.h"

/* NMIs may come at the highest rate, if that takes at most 1/4 of the CPU. */
#define MIN_COST    (MILLISECS(1000) / XENOPROF2_MAX_RATE)
#define COST_FACTOR 4
#define MAX_BURST   MILLISECS(8)

/* In periods.  So far behind, samples cannot keep up with the counter. */
#define MAX_BEHIND 256

void prof_budget_spend(struct prof_budget *budget, s_time_t start, s_time_t end)
{
    /* One slow NMI, as when firmware interrupts it, is no overload. */
    s_time_t duration = MIN(end - start, budget->last_duration);

    budget->last_duration = end - start;
    budget->cost = MAX(COST_FACTOR * duration, MIN_COST);
    budget->spent_until = MIN(MAX(budget->spent_until, start) + budget->cost,
                              end + 2 * MAX_BURST);
}

static void plan(struct prof_rhythm *rhythm, uint64_t count)
{
    rhythm->period =
        MIN(rhythm->wanted << rhythm->stretch, XENOPROF2_MAX_PERIOD);
    rhythm->due += prof_jitter(&rhythm->random, rhythm->period);
    rhythm->deadline = MAX(rhythm->due, count + rhythm->period / 2);
}

void prof_rhythm_init(struct prof_rhythm *rhythm, uint64_t period,
                      s_time_t target, unsigned int siblings, s_time_t now)
{
    *rhythm = (struct prof_rhythm){
        .wanted = period,
        .estimate = period,
        .target = target,
        .siblings = siblings,
        .last_time = now,
        .random = now,
    };
    plan(rhythm, 0);
}

/*
 * The rate is per second awake, so that an idle CPU yields few samples.  The
 * period changes only when it is well off, and so is steady on steady work.
 */
static void follow_rate(struct prof_rhythm *rhythm,
                        const struct prof_moment *now)
{
    s_time_t awake_us = (now->awake - rhythm->last_awake) / MICROSECS(1);
    uint64_t counted = MIN(now->count - rhythm->last_count, 1UL << 43), ideal;

    if ( awake_us <= 0 )
        return;

    ideal = counted * (rhythm->target / MICROSECS(1)) / awake_us;
    ideal = MIN(MIN(ideal, 16 * rhythm->estimate), XENOPROF2_MAX_PERIOD);
    rhythm->estimate =
        MAX((3 * rhythm->estimate + ideal) / 4, XENOPROF2_MIN_PERIOD + 0UL);

    if ( rhythm->estimate > rhythm->wanted + rhythm->wanted / 8 ||
         rhythm->estimate < rhythm->wanted - rhythm->wanted / 8 )
    {
        rhythm->wanted = rhythm->estimate;
        rhythm->stretch = 0;
    }
}

static void throttle(struct prof_rhythm *rhythm,
                     const struct prof_budget *budget,
                     const struct prof_moment *now)
{
    s_time_t interval = now->time - rhythm->last_time;
    s_time_t fair_interval = budget->cost * rhythm->siblings;
    uint64_t periods_behind = (now->count - rhythm->due) / rhythm->period;

    if ( periods_behind > MAX_BEHIND ||
         (budget->spent_until > now->time + MAX_BURST &&
          interval < fair_interval) )
        rhythm->stretch += rhythm->period < XENOPROF2_MAX_PERIOD;
    else if ( rhythm->stretch && !periods_behind &&
              interval > 4 * fair_interval )
        rhythm->stretch--;
}

void prof_rhythm_advance(struct prof_rhythm *rhythm,
                         const struct prof_budget *budget,
                         const struct prof_moment *now)
{
    throttle(rhythm, budget, now);
    if ( rhythm->target )
        follow_rate(rhythm, now);
    plan(rhythm, now->count);

    rhythm->last_count = now->count;
    rhythm->last_time = now->time;
    rhythm->last_awake = now->awake;
}
