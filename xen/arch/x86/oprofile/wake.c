/* SPDX-License-Identifier: GPL-2.0-only */

#include <xen/event.h>

#include "wake.h"

static struct domain *collector; /* Holds a reference. */
static DEFINE_PER_CPU(bool, wake_pending);

bool prof_is_listening(const struct domain *d)
{
    return d->vcpu[0] &&
           read_atomic(&d->vcpu[0]->virq_to_evtchn[VIRQ_XENOPROF]);
}

void prof_set_collector(struct domain *d)
{
    get_knownalive_domain(d);
    collector = d;
}

void prof_forget_collector(void)
{
    struct domain *d = collector;

    ACCESS_ONCE(collector) = NULL;
    prof_synchronize();
    put_domain(d);
}

bool prof_has_collector(void)
{
    return collector && prof_is_listening(collector);
}

void prof_wake(void)
{
    const struct domain *d;
    unsigned long flags;

    /* So that prof_forget_collector() waits for it. */
    local_irq_save(flags);
    d = ACCESS_ONCE(collector);
    if ( d )
        send_guest_vcpu_virq(d->vcpu[0], VIRQ_XENOPROF);
    local_irq_restore(flags);
}

/* Sending an event takes locks, so it waits until the NMI is over. */
void prof_wake_later(void)
{
    if ( !test_and_set_bool(this_cpu(wake_pending)) )
        trigger_nmi_continuation();
}

bool profiler_nmi_continuation(void)
{
    if ( !test_and_clear_bool(this_cpu(wake_pending)) )
        return false;

    prof_wake();

    return true;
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
