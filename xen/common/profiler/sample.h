/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Taking a sample.  On x86 this runs in NMI context: it takes no lock,
 * allocates nothing and touches no memory that can fault.
 */

#ifndef PROFILER_SAMPLE_H
#define PROFILER_SAMPLE_H

#include "core.h"

enum prof_trigger {
    PROF_BY_NMI,
    PROF_BY_IRQ,
};

/* Sample what @regs interrupted. */
void prof_sample(const struct cpu_user_regs *regs, enum prof_trigger trigger,
                 uint64_t period);

struct prof_cause {
    uint64_t period;
    unsigned int event;
    unsigned int excluded_modes;
    bool throttled;
};

/* Sample what @regs interrupted, for a counter's overflow. */
void prof_sample_event(const struct cpu_user_regs *regs,
                       enum prof_trigger trigger,
                       const struct prof_cause *cause);

/* The ring that accounts for the vCPU now running on this CPU. */
struct prof_ring *prof_current_ring(void);

/* Sample the caller, for a tick that came with no interrupt. */
void prof_sample_caller(uint64_t period);

#endif /* PROFILER_SAMPLE_H */
