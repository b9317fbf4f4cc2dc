/* SPDX-License-Identifier: GPL-2.0-only */

#include "period_control.h"
#include "tick_schedule.h"

/* NMIs may come at up to XENOPROF2_MAX_RATE, and take up to 1/4 of the CPU. */
#define MIN_COST    (MILLISECS(1000) / XENOPROF2_MAX_RATE)
#define COST_FACTOR 4
#define MAX_BURST   MILLISECS(8)

/* In periods.  Samples that lag further cannot keep up with the counter. */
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

static void plan(struct prof_period_control *control, uint64_t count)
{
    control->period =
        MIN(control->wanted << control->stretch, XENOPROF2_MAX_PERIOD);
    control->due += prof_jitter(&control->random, control->period);
    control->deadline = MAX(control->due, count + control->period / 2);
}

void prof_period_control_init(struct prof_period_control *control,
                              uint64_t period, s_time_t target,
                              unsigned int nr_events, s_time_t now)
{
    *control = (struct prof_period_control){
        .wanted = period,
        .estimate = period,
        .target = target,
        .nr_events = nr_events,
        .last_time = now,
        .random = now,
    };
    plan(control, 0);
}

/*
 * The rate is per second awake, so that an idle CPU yields few samples.  The
 * period changes only when the estimate differs from it by more than 1/8, so it
 * stays constant under a steady load.
 */
static void follow_rate(struct prof_period_control *control,
                        const struct prof_counter_reading *now)
{
    s_time_t awake_us = (now->awake - control->last_awake) / MICROSECS(1);
    uint64_t counted = MIN(now->count - control->last_count, 1UL << 43), ideal;

    if ( awake_us <= 0 )
        return;

    ideal = counted * (control->target / MICROSECS(1)) / awake_us;
    ideal = MIN(MIN(ideal, 16 * control->estimate), XENOPROF2_MAX_PERIOD);
    control->estimate =
        MAX((3 * control->estimate + ideal) / 4, XENOPROF2_MIN_PERIOD + 0UL);

    if ( control->estimate > control->wanted + control->wanted / 8 ||
         control->estimate < control->wanted - control->wanted / 8 )
    {
        control->wanted = control->estimate;
        control->stretch = 0;
    }
}

static void throttle(struct prof_period_control *control,
                     const struct prof_budget *budget,
                     const struct prof_counter_reading *now)
{
    s_time_t interval = now->time - control->last_time;
    s_time_t fair_interval = budget->cost * control->nr_events;
    uint64_t periods_behind = (now->count - control->due) / control->period;

    if ( periods_behind > MAX_BEHIND ||
         (budget->spent_until > now->time + MAX_BURST &&
          interval < fair_interval) )
        control->stretch += control->period < XENOPROF2_MAX_PERIOD;
    else if ( control->stretch && !periods_behind &&
              interval > 4 * fair_interval )
        control->stretch--;
}

void prof_period_control_advance(struct prof_period_control *control,
                                 const struct prof_budget *budget,
                                 const struct prof_counter_reading *now)
{
    throttle(control, budget, now);
    if ( control->target )
        follow_rate(control, now);
    plan(control, now->count);

    control->last_count = now->count;
    control->last_time = now->time;
    control->last_awake = now->awake;
}
