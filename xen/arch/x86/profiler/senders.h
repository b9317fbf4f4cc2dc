/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which CPU sends the NMI timer's ticks to which.  The online CPUs form a
 * circle, and a few of them are senders.  Each sender ticks the CPUs after it,
 * up to and including the next sender.  So no CPU samples itself, and no sender
 * spends long on sending.
 */

#ifndef X86_PROFILER_SENDERS_H
#define X86_PROFILER_SENDERS_H

#include "compat.h"

#define PROF_MAX_TARGETS 8

/* The number is even, so that neighbouring senders can always alternate. */
static inline unsigned int prof_nr_senders(unsigned int nr_cpus)
{
    return 2 * DIV_ROUND_UP(nr_cpus, 2 * PROF_MAX_TARGETS);
}

/* The sender that ticks the CPU at @position + 1 in the circle. */
static inline unsigned int prof_sender_of(unsigned int position,
                                          unsigned int nr_cpus)
{
    return position * prof_nr_senders(nr_cpus) / nr_cpus;
}

#endif /* X86_PROFILER_SENDERS_H */
