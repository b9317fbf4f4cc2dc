/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decides whether an NMI is the profiler's.  An NMI does not identify its
 * source, several can merge into one, and an unclaimed NMI can crash the host.
 * So each NMI is checked for its causes: a tick that was sent, a counter's
 * overflow, the watchdog.
 *
 * For each cause beyond the first, another NMI may still arrive after its cause
 * has been handled, so the CPU expects one late NMI.  An NMI with no cause is
 * claimed if one is expected, and is otherwise left to Xen.
 */

#ifndef X86_PROFILER_NMI_H
#define X86_PROFILER_NMI_H

#include "arch.h"

/* Set while a source runs whose NMIs can hide a hardware error's NMI. */
void prof_nmi_set_in_use(bool is_in_use);

/* Lets this CPU claim @nr more late NMIs, which will show no cause. */
void prof_nmi_expect(unsigned int nr);

/* Has @cpu call prof_nmi_timer_tick(), unless a tick is already pending. */
void prof_nmi_send_tick(unsigned int cpu);

/* The NMI timer's handler. */
void prof_nmi_timer_tick(const struct cpu_user_regs *regs);

#endif /* X86_PROFILER_NMI_H */
