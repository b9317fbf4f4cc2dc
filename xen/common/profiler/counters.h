/* SPDX-License-Identifier: GPL-2.0-only */
/* What the sources in counters.c and an architecture's PMU code offer each
 * other. */

#ifndef PROFILER_COUNTERS_H
#define PROFILER_COUNTERS_H

#include "pmu.h"

/*
 * Fill in @pmu with this CPU's free, working counters.  Interrupts must be off,
 * and vPMU reserved.
 */
void prof_probe_cpu(struct prof_pmu *pmu);

/*
 * What all online CPUs have in common.  The profiler must be using no counter.
 */
void prof_probe_host(struct xenoprof2_pmu *info, bool try_interrupt);

/* Reduces @common to what @cpu has too. */
void prof_pmu_merge(struct xenoprof2_pmu *common,
                    const struct xenoprof2_pmu *cpu);

#endif /* PROFILER_COUNTERS_H */
