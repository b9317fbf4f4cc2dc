/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A timer interrupts only CPU 0.  The tick spreads from there down a tree, so
 * that no CPU spends long on sending NMIs, however large the host is.
 */

#ifndef OPROFILE_NMI_RELAY_H
#define OPROFILE_NMI_RELAY_H

#include "compat.h"

#define PROF_RELAY_FANOUT 8

/* Pass the tick on to the CPUs below @cpu. */
void prof_relay_send(unsigned int cpu, s_time_t now);

/* Whether a tick was on its way to @cpu. */
bool prof_relay_is_due(unsigned int cpu);

/* It gets no further one until then, so a slow sample cannot keep it in NMIs.
 */
void prof_relay_finish(unsigned int cpu);

#endif /* OPROFILE_NMI_RELAY_H */
