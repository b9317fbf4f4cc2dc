/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The last resort: a Xen timer on each CPU.  A timer's function runs too late
 * to see what was interrupted, so the sample is taken in the APIC's timer
 * interrupt, and the Xen timer serves to make that come.
 */

#include <xen/timer.h>

#include "pace.h"
#include "sample.h"
#include "source.h"
#include "wake.h"

/* The APIC's timer can come a little early, and is then set again. */
#define EARLY MICROSECS(5)

/* Only a CPU itself touches its own, with interrupts off, while it runs. */
struct cpu_timer {
    struct timer timer;
    struct prof_pace pace;
    bool due; /* The present deadline has not had its sample yet. */
};

static DEFINE_PER_CPU(struct cpu_timer, cpu_timer);
static cpumask_t running;

void profiler_timer_interrupt(const struct cpu_user_regs *regs)
{
    struct cpu_timer *t = &this_cpu(cpu_timer);

    if ( t->due && NOW() + EARLY >= t->pace.deadline )
    {
        t->due = false;
        prof_sample(regs, PROF_BY_IRQ, t->pace.period);
    }
}

static void cf_check expired(void *data)
{
    struct cpu_timer *t = data;

    local_irq_disable();

    if ( t->due )
        prof_sample_caller(t->pace.period);

    prof_pace_advance(&t->pace, NOW());
    t->due = true;

    local_irq_enable();

    set_timer(&t->timer, t->pace.deadline);
}

static bool cf_check timer_available(void)
{
    return true;
}

static int cf_check timer_start(s_time_t period)
{
    unsigned int cpu;

    cpumask_copy(&running, &cpu_online_map);

    for_each_cpu ( cpu, &running )
    {
        struct cpu_timer *t = &per_cpu(cpu_timer, cpu);
        s_time_t now = NOW();

        t->pace = (struct prof_pace){ .period = period,
                                      .deadline = now,
                                      .random = now + cpu };
        init_timer(&t->timer, expired, t, cpu);
        set_timer(&t->timer, now);
    }

    return 0;
}

static void cf_check timer_stop(void)
{
    unsigned int cpu;

    for_each_cpu ( cpu, &running )
    {
        kill_timer(&per_cpu(cpu_timer, cpu).timer);
        ACCESS_ONCE(per_cpu(cpu_timer, cpu).due) = false;
    }

    prof_synchronize();
}

const struct prof_source prof_timer_source = {
    .available = timer_available,
    .start = timer_start,
    .stop = timer_stop,
};
