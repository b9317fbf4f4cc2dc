/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The source of last resort: a Xen timer on each CPU.  A timer's function runs
 * too late to see what was interrupted, so the sample is taken in the CPU's
 * timer interrupt.  The Xen timer is there to cause that interrupt.
 */

#include "inject.h"
#include "sample.h"
#include "source.h"
#include "tick_schedule.h"
#include "wake.h"

/* The APIC's timer can fire a little early, and Xen then sets it again. */
#define EARLY MICROSECS(5)

/* While the source runs, only the owning CPU uses this, with interrupts off. */
struct cpu_timer {
    struct timer timer;
    struct prof_tick_schedule schedule;
    bool due; /* The present deadline has not had its sample yet. */
} __cacheline_aligned;

/* Written under the session's lock. */
static struct cpu_timer *cpu_timers;
static cpumask_t running;
bool __read_mostly prof_wants_timer_irqs;

void prof_timer_irq(void)
{
    struct cpu_timer *t = &cpu_timers[smp_processor_id()];

    ASSERT(!local_irq_is_enabled());

    if ( t->due && NOW() + EARLY >= t->schedule.deadline )
    {
        t->due = false;
        prof_sample(get_irq_regs(), PROF_BY_IRQ, t->schedule.period);
    }
}

static void cf_check expired(void *data)
{
    struct cpu_timer *t = data;

    local_irq_disable();

    if ( t->due )
        prof_sample_caller(t->schedule.period);

    prof_tick_schedule_advance(&t->schedule, NOW());
    t->due = true;

    local_irq_enable();

    set_timer(&t->timer, t->schedule.deadline);
}

static bool cf_check timer_available(void)
{
    return prof_has(TIMER_IRQ);
}

static int cf_check timer_start(s_time_t period)
{
    s_time_t first = NOW() + min(period, MILLISECS(1));
    unsigned int cpu;

    cpu_timers = prof_or_null(xzalloc_array(struct cpu_timer, nr_cpu_ids));
    if ( !cpu_timers )
        return -ENOMEM;

    smp_wmb();
    ACCESS_ONCE(prof_wants_timer_irqs) = true;
    cpumask_copy(&running, &cpu_online_map);

    for_each_cpu ( cpu, &running )
    {
        struct cpu_timer *t = &cpu_timers[cpu];

        t->schedule =
            (struct prof_tick_schedule){ period, first, .random = first };
        t->due = true;
        init_timer(&t->timer, expired, t, cpu);
        set_timer(&t->timer, first);
    }

    return 0;
}

static void cf_check timer_stop(void)
{
    unsigned int cpu;

    for_each_cpu ( cpu, &running )
        kill_timer(&cpu_timers[cpu].timer);

    ACCESS_ONCE(prof_wants_timer_irqs) = false;
    prof_synchronize();
    XFREE(cpu_timers);
}

const struct prof_source prof_timer_source = {
    .available = timer_available,
    .start = timer_start,
    .stop = timer_stop,
};
