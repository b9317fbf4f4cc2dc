/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding the counters that are free and that really work. */

#ifndef X86_PROFILER_PROBE_H
#define X86_PROFILER_PROBE_H

#include "pmu.h"

/*
 * Fill in @pmu with this CPU's free, working counters.  Interrupts must be off,
 * and vPMU reserved.
 */
void prof_probe_cpu(struct prof_pmu *pmu);

/*
 * What all online CPUs have in common.  The profiler must be using no counter.
 */
void prof_probe_host(struct xenoprof2_pmu *info, bool try_nmi);

#endif /* X86_PROFILER_PROBE_H */
