/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Whose an NMI is.  It does not say, several can arrive as one, and one that
 * nobody claims can end the host.  So each NMI is searched for its causes: a
 * tick that was sent, a counter's overflow, the watchdog.  For each cause
 * beyond the first another NMI may still come, and the CPU gets a credit.  An
 * NMI with no cause uses up a credit, or else is Xen's.
 */

#ifndef X86_PROFILER_NMI_H
#define X86_PROFILER_NMI_H

#include "arch.h"

/* A source whose NMIs can hide those of a hardware error is running, or not. */
void prof_nmi_set_in_use(bool is_in_use);

/* Gives this CPU credits, for NMIs whose cause will be gone. */
void prof_nmi_expect(unsigned int nr);

/* Has @cpu call prof_nmi_timer_tick(), unless it is still to do so. */
void prof_nmi_send_tick(unsigned int cpu);

/* The sources' parts of an NMI.  The second returns the number of overflows. */
void prof_nmi_timer_tick(const struct cpu_user_regs *regs);
unsigned int prof_counters_nmi(const struct cpu_user_regs *regs);

#endif /* X86_PROFILER_NMI_H */
