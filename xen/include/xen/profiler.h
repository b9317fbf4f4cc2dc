/* SPDX-License-Identifier: GPL-2.0-only */
/* The calls that the rest of Xen makes into the profiler, if it is built in. */

#ifndef XEN_PROFILER_H
#define XEN_PROFILER_H

#include <xen/lib.h>
#include <xen/types.h>

struct cpu_user_regs;
struct domain;

/* Calls guarded by HAS_PROFILER are compiled out, so they need no stubs. */
#define HAS_PROFILER                                                           \
    (IS_ENABLED(CONFIG_XENOPROF2) || IS_ENABLED(PROFILER_LIVEPATCH))

/* Returns true if the NMI was the profiler's, and Xen need not handle it. */
bool prof_nmi(const struct cpu_user_regs *regs);
bool prof_nmi_continuation(void);

/* Called with true, stops the source until it is called with false. */
void prof_hold_source(bool is_held);

void prof_classic_free(struct domain *d);

/*
 * The one call from the profiler into a hook: keeps vPMU off, or releases it.
 * Fails if vPMU is on.
 */
bool cf_check profiler_reserve_vpmu(bool is_reserved);

/* Each flag is set only while the profiler needs the hook that tests it. */
extern bool prof_wants_domains, prof_wants_idle, prof_wants_switches,
    prof_wants_timer_irqs;
void prof_heartbeat_now(void);
void prof_note_sleep(bool is_asleep);
void prof_read_meter(void);
void prof_timer_irq(void);

/* A domain has been created, runs for the first time, or is dying. */
static inline void profiler_domain_changed(void)
{
    if ( HAS_PROFILER && prof_wants_domains )
        prof_heartbeat_now();
}

static inline void profiler_domain_destroyed(struct domain *d)
{
    if ( IS_ENABLED(CONFIG_XENOPROF2_CLASSIC) )
        prof_classic_free(d);
}

/* The idle vCPU also does real work, which must not be reported as idle. */
static inline void profiler_set_asleep(bool is_asleep)
{
    if ( HAS_PROFILER && unlikely(prof_wants_idle) )
        prof_note_sleep(is_asleep);
}

/* The current vCPU is about to be switched out. */
static inline void profiler_switch_from(void)
{
    if ( HAS_PROFILER && unlikely(prof_wants_switches) )
        prof_read_meter();
}

static inline void profiler_timer_irq(void)
{
    if ( HAS_PROFILER && unlikely(prof_wants_timer_irqs) )
        prof_timer_irq();
}

static inline bool profiler_nmi(const struct cpu_user_regs *regs)
{
    return HAS_PROFILER && prof_nmi(regs);
}

static inline bool profiler_nmi_continuation(void)
{
    return HAS_PROFILER && prof_nmi_continuation();
}

/* Call around work that would mistake a sample's NMI for its own. */
static inline void profiler_hold(bool is_held)
{
    if ( HAS_PROFILER )
        prof_hold_source(is_held);
}

#endif /* XEN_PROFILER_H */
