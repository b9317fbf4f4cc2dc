/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Chooses a counter's period, the number of events between samples.  The period
 * is fixed by the caller or follows a target rate, and is stretched (throttled)
 * when samples would come too fast.  Each sample carries its period, so the
 * periods always add up to the count.
 */

#ifndef PROFILER_PERIOD_CONTROL_H
#define PROFILER_PERIOD_CONTROL_H

#include "compat.h"

/*
 * Limits the time that one CPU spends in NMIs.  Each NMI moves spent_until on
 * by its cost, and the CPU is over budget when spent_until is far in the
 * future.
 */
struct prof_budget {
    s_time_t spent_until;
    s_time_t last_duration;
    s_time_t cost; /* Of one NMI. */
};

struct prof_period_control {
    uint64_t wanted;        /* The period before throttling. */
    uint64_t estimate;      /* Of the period that gives the target rate. */
    s_time_t target;        /* Time awake between samples; 0 if none. */
    unsigned int nr_events; /* How many events share the budget. */
    unsigned int stretch;   /* The throttle, as a shift. */

    uint64_t period;   /* The events that the next sample represents. */
    uint64_t due;      /* The count at which that sample is due. */
    uint64_t deadline; /* Equals due, or is later if due is too near or past. */

    uint64_t last_count;
    s_time_t last_time, last_awake;
    uint64_t random;
};

struct prof_counter_reading {
    uint64_t count;
    s_time_t time;
    s_time_t awake; /* The CPU's total time awake. */
};

void prof_budget_spend(struct prof_budget *budget, s_time_t start,
                       s_time_t end);

void prof_period_control_init(struct prof_period_control *control,
                              uint64_t period, s_time_t target,
                              unsigned int nr_events, s_time_t now);

/* Call after each sample, to plan the next one. */
void prof_period_control_advance(struct prof_period_control *control,
                                 const struct prof_budget *budget,
                                 const struct prof_counter_reading *now);

#endif /* PROFILER_PERIOD_CONTROL_H */
