/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Who samples whom.  The online CPUs stand in a circle, and a few of them are
 * senders.  Each sends its ticks to those after it, up to and with the next
 * sender.  So none samples itself, and none spends long on sending.
 */

#ifndef X86_PROFILER_SENDERS_H
#define X86_PROFILER_SENDERS_H

#include "compat.h"

#define PROF_MAX_TARGETS 8

/* An even number, so that neighbours can always take turns. */
static inline unsigned int prof_nr_senders(unsigned int nr_cpus)
{
    return 2 * DIV_ROUND_UP(nr_cpus, 2 * PROF_MAX_TARGETS);
}

/* The sender whose turn it is to sample the CPU after the one at @place. */
static inline unsigned int prof_sender_of(unsigned int position,
                                          unsigned int nr_cpus)
{
    return position * prof_nr_senders(nr_cpus) / nr_cpus;
}

#endif /* X86_PROFILER_RELAY_H */
