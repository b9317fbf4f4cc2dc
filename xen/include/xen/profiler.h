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

/* The rest is for Arm. */

struct xenpf_symdata;
int prof_get_symbol(struct xenpf_symdata *request);

extern bool prof_owns_pmu;
unsigned long prof_mdcr_bits(void);
void prof_freeze_counters(bool is_frozen);

/* While this is true, no domain with vPMU may be created. */
static inline bool profiler_owns_pmu(void)
{
    return HAS_PROFILER && unlikely(prof_owns_pmu);
}

/* The bits of MDCR_EL2 that keep the profiler's counters running. */
static inline unsigned long profiler_mdcr_bits(void)
{
    return profiler_owns_pmu() ? prof_mdcr_bits() : 0;
}

/* Call around WFI, with interrupts off. */
static inline void profiler_freeze_counters(bool is_frozen)
{
    if ( profiler_owns_pmu() )
        prof_freeze_counters(is_frozen);
}

#endif /* XEN_PROFILER_H */
