/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Exact accounts.  Whenever a CPU changes vCPU, falls asleep or wakes, the time
 * and the events since the last change are added to the ring of what ran.
 * Calls are made on that CPU, with interrupts off.
 */

#ifndef OPROFILE_METER_H
#define OPROFILE_METER_H

#include "pmu.h"

struct prof_meter {
    s_time_t since;
    s_time_t awake; /* In all, up to since. */
    unsigned int nr_counters;
    const struct prof_counter *counters[XENOPROF2_MAX_EVENTS];
    uint64_t readings[XENOPROF2_MAX_EVENTS];
};

/* The counters have just been started, from 0. */
void prof_meter_start(struct prof_meter *meter);
void prof_meter_stop(void);

/* For how long this CPU has been awake.  An NMI may ask. */
s_time_t prof_meter_awake(const struct prof_meter *meter, s_time_t now);

#endif /* OPROFILE_METER_H */
