/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * After how many events a counter samples: as the caller asked, or as a target
 * rate needs, and stretched when samples would come too fast.  Each sample
 * carries its period, so the periods add up to the count whatever happens.
 */

#ifndef PROFILER_PERIOD_CONTROL_H
#define PROFILER_PERIOD_CONTROL_H

#include "compat.h"

/* One CPU's allowance for NMIs. */
struct prof_budget {
    s_time_t spent_until;
    s_time_t last_duration;
    s_time_t cost; /* Of one NMI. */
};

struct prof_period_control {
    uint64_t wanted;        /* The period, but for the throttle. */
    uint64_t estimate;      /* Of the period that gives the target rate. */
    s_time_t target;        /* Time awake between samples; 0 if none. */
    unsigned int nr_events; /* The events that share the budget. */
    unsigned int stretch;   /* The throttle, as a shift. */

    uint64_t period;   /* What the next sample stands for. */
    uint64_t due;      /* The count at which it should be taken... */
    uint64_t deadline; /* ...and at which it will, if that has passed. */

    uint64_t last_count;
    s_time_t last_time, last_awake;
    uint64_t random;
};

struct prof_counter_reading {
    uint64_t count;
    s_time_t time;
    s_time_t awake; /* For how long the CPU has been, in all. */
};

void prof_budget_spend(struct prof_budget *budget, s_time_t start,
                       s_time_t end);

void prof_period_control_init(struct prof_period_control *control,
                              uint64_t period, s_time_t target,
                              unsigned int nr_events, s_time_t now);

/* A sample has been taken: plan the next. */
void prof_period_control_advance(struct prof_period_control *control,
                                 const struct prof_budget *budget,
                                 const struct prof_counter_reading *now);

#endif /* PROFILER_RHYTHM_H */
