/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One CPU's PMUv3, for common/profiler/counters.c.  Counter 0 is left to EL1,
 * since the architecture needs one there.  All others belong to EL2, so no
 * guest can read or program them.  Calls are made on that CPU, with interrupts
 * off.
 */

#ifndef ARM_PROFILER_PMU_H
#define ARM_PROFILER_PMU_H

#include "arch.h"

#define PROF_FIRST_COUNTER 1
#define PROF_MAX_COUNTERS  XENOPROF2_MAX_EVENTS
#define PROF_PMU_TRIGGER   PROF_BY_IRQ

struct prof_counter {
    unsigned int index;
    uint64_t count_mask;
    uint64_t max_load;
};

struct prof_pmu {
    struct xenoprof2_pmu info;
    unsigned int nr_counters;
    struct prof_counter counters[PROF_MAX_COUNTERS];
    uint32_t running; /* A bit for each index. */
};

/* Looks up the overflow interrupt in the device tree. */
void prof_pmu_find_irq(void);
bool prof_pmu_has_irq(void);

/* Interrupt after @load events; with 0, only count. */
bool prof_counter_start(struct prof_pmu *pmu, struct prof_counter *counter,
                        uint64_t config, uint64_t load);
void prof_counter_load(const struct prof_counter *counter, uint64_t load);
void prof_pmu_stop(struct prof_pmu *pmu);

/* Resuming also acknowledges all overflows. */
uint64_t prof_pmu_pause(const struct prof_pmu *pmu);
void prof_pmu_resume(const struct prof_pmu *pmu, uint64_t running);

/* Routes this CPU's overflow interrupt to prof_counters_interrupt(). */
void prof_pmu_enable_interrupt(void);

static inline bool prof_counter_can_count(const struct prof_pmu *pmu,
                                          const struct prof_counter *counter,
                                          uint64_t config)
{
    return true;
}

/* The interrupt is level-triggered, so it is never late or lost. */
static inline void prof_pmu_set_sampling(bool is_sampling) {}
static inline void prof_pmu_expect_interrupts(unsigned int nr) {}
static inline void prof_pmu_force_interrupt(void) {}

#endif /* ARM_PROFILER_PMU_H */
