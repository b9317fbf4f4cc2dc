/* SPDX-License-Identifier: GPL-2.0-only */
/* The calls that the rest of Xen makes into the profiler. */

#ifndef X86_PROFILER_H
#define X86_PROFILER_H

#include <xen/percpu.h>
#include <xen/types.h>

#include <asm/current.h>

struct cpu_user_regs;
struct domain;

#ifdef CONFIG_XENOPROF2

/*
 * Returns whether the NMI was the profiler's.  With @rendezvous, other code is
 * using NMIs to gather the CPUs, and the profiler must send none.
 */
bool profiler_nmi(const struct cpu_user_regs *regs, bool rendezvous);
bool profiler_nmi_continuation(void);
void profiler_timer_interrupt(const struct cpu_user_regs *regs);

void profiler_domain_starting(struct domain *d);
void profiler_domain_dying(struct domain *d);
void profiler_domain_destroyed(struct domain *d);

extern bool profiler_has_meters;
void profiler_read_meter(void);

/* What is current is about to stop running. */
static inline void profiler_switch_from(void)
{
    if ( unlikely(profiler_has_meters) )
        profiler_read_meter();
}

/* The idle vCPU also does real work, which must not be reported as idle. */
DECLARE_PER_CPU(bool, profiler_asleep);

static inline void profiler_set_asleep(bool asleep)
{
    profiler_switch_from();
    this_cpu(profiler_asleep) = asleep;
}

#else

static inline bool profiler_nmi(const struct cpu_user_regs *regs,
                                bool rendezvous)
{
    return false;
}

static inline bool profiler_nmi_continuation(void)
{
    return false;
}

static inline void profiler_timer_interrupt(const struct cpu_user_regs *regs) {}
static inline void profiler_domain_starting(struct domain *d) {}
static inline void profiler_domain_dying(struct domain *d) {}
static inline void profiler_domain_destroyed(struct domain *d) {}
static inline void profiler_switch_from(void) {}
static inline void profiler_set_asleep(bool asleep) {}

#endif /* CONFIG_XENOPROF2 */

#endif /* X86_PROFILER_H */
