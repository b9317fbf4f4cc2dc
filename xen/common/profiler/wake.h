/* SPDX-License-Identifier: GPL-2.0-only */
/* Waking the collector, and waiting for the other CPUs. */

#ifndef PROFILER_WAKE_H
#define PROFILER_WAKE_H

#include "core.h"

/* Whether @d has bound VIRQ_XENOPROF on its vCPU 0. */
bool prof_is_listening(const struct domain *d);

/* With the session's lock held. */
void prof_set_collector(struct domain *d);
void prof_forget_collector(void);
struct domain *prof_collector(void);
bool prof_has_collector(void);

/* Polls for prof_wake_later(), where Xen lacks the NMI continuation hook. */
void prof_wake_if_asked(void);

/* Both wake the collector, with no lock.  NMIs must use prof_wake_later(). */
void prof_wake(void);
void prof_wake_later(void);

/* Wait for every NMI and interrupt handler that is running to return. */
void prof_synchronize_with(const cpumask_t *cpus);
void prof_synchronize(void);

#endif /* PROFILER_WAKE_H */
