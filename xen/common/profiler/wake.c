/* SPDX-License-Identifier: GPL-2.0-only */

#include "wake.h"

/* Holds a reference.  Written under the session's lock. */
static struct domain *collector;

bool prof_is_listening(const struct domain *d)
{
    return d->vcpu[0] &&
           read_atomic(&d->vcpu[0]->virq_to_evtchn[VIRQ_XENOPROF]);
}

void prof_set_collector(struct domain *d)
{
    ASSERT(prof_is_locked() && !collector);

    get_knownalive_domain(d);
    collector = d;
}

void prof_forget_collector(void)
{
    struct domain *d = collector;

    ASSERT(prof_is_locked());

    ACCESS_ONCE(collector) = NULL;
    prof_synchronize();
    put_domain(d);
}

struct domain *prof_collector(void)
{
    ASSERT(prof_is_locked());

    return collector;
}

bool prof_has_collector(void)
{
    return prof_collector() && prof_is_listening(collector);
}

void prof_wake(void)
{
    const struct domain *d;
    unsigned long flags;

    /* With interrupts off, prof_forget_collector() waits for us to finish. */
    local_irq_save(flags);
    d = ACCESS_ONCE(collector);
    if ( d )
        send_guest_vcpu_virq(d->vcpu[0], VIRQ_XENOPROF);
    local_irq_restore(flags);
}

/* Sending an event takes locks, so it is deferred until the NMI is over. */
void prof_wake_later(void)
{
    if ( !test_and_set_bool(prof_this_cpu()->must_wake) && prof_has(WAKE) )
        prof_trigger_continuation();
}

bool prof_nmi_continuation(void)
{
    struct prof_cpu *cpus = ACCESS_ONCE(prof_cpus);

    if ( !cpus || !test_and_clear_bool(cpus[smp_processor_id()].must_wake) )
        return false;

    prof_wake();

    return true;
}

void prof_wake_if_asked(void)
{
    bool is_asked = false;
    unsigned int cpu;

    for_each_online_cpu ( cpu )
        if ( ACCESS_ONCE(prof_cpus[cpu].must_wake) )
            is_asked |= test_and_clear_bool(prof_cpus[cpu].must_wake);

    if ( is_asked )
        prof_wake();
}

static void cf_check do_nothing(void *unused) {}

void prof_synchronize_with(const cpumask_t *cpus)
{
    on_selected_cpus(cpus, do_nothing, NULL, 1);
}

void prof_synchronize(void)
{
    prof_synchronize_with(&cpu_online_map);
}
