/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The meter counts time and events exactly, without sampling.  Whenever a CPU
 * changes vCPU, falls asleep or wakes, the time and the events since the last
 * change are added to the ring of the vCPU that ran.  Without the context
 * switch's hook, only the CPU's time awake is kept.
 *
 * Calls are made on the meter's own CPU, with interrupts off.
 */

#ifndef PROFILER_METER_H
#define PROFILER_METER_H

#include "core.h"

struct prof_meter {
    s_time_t since;
    s_time_t awake; /* Total time awake, as of the field since. */
    unsigned int nr_counters;
    struct {
        const struct prof_counter *counter;
        uint64_t mask, reading;
    } counts[XENOPROF2_MAX_EVENTS];
};

/* Call just after starting the counters from 0. */
void prof_meter_start(struct prof_meter *meter);
void prof_meter_stop(void);

/* This CPU's total time awake.  Safe in NMI context. */
static inline s_time_t prof_meter_awake(const struct prof_meter *meter,
                                        s_time_t now)
{
    return meter->awake + (prof_this_cpu()->is_asleep ? 0 : now - meter->since);
}

#endif /* PROFILER_METER_H */
