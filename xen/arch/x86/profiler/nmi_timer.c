/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sampling by NMI with no device: a Xen timer on one CPU sends NMIs to other
 * CPUs.  A CPU that sampled itself would only ever see its timer's code.
 */

#include "inject.h"
#include "nmi.h"
#include "senders.h"
#include "tick_schedule.h"
#include "wake.h"

/* Constant while the source runs, except that the timer advances schedule. */
struct sender {
    struct timer timer;
    struct prof_tick_schedule schedule;
    unsigned int nr_targets, targets[PROF_MAX_TARGETS];
} __cacheline_aligned;

/* Written under the session's lock. */
static struct sender *senders;
static unsigned int nr_senders;
static s_time_t __read_mostly tick_period; /* 0 while stopped. */

void prof_nmi_timer_tick(const struct cpu_user_regs *regs)
{
    s_time_t period = read_atomic(&tick_period);

    if ( period )
        prof_sample(regs, PROF_BY_NMI, period);
}

static void cf_check send_ticks(void *data)
{
    struct sender *sender = data;
    unsigned int i;

    local_irq_disable();
    for ( i = 0; i < sender->nr_targets; i++ )
        prof_nmi_send_tick(sender->targets[i]);
    local_irq_enable();

    prof_tick_schedule_advance(&sender->schedule, NOW());
    set_timer(&sender->timer, sender->schedule.deadline);
}

static bool cf_check nmi_timer_available(void)
{
    return num_online_cpus() > 1;
}

static int cf_check nmi_timer_start(s_time_t period)
{
    unsigned int nr_cpus = num_online_cpus(), cpu, position = 0, i;
    s_time_t now = NOW();

    nr_senders = prof_nr_senders(nr_cpus);
    senders = prof_or_null(xzalloc_array(struct sender, nr_senders));
    if ( !senders )
        return -ENOMEM;

    for_each_online_cpu ( cpu )
    {
        struct sender *sender = &senders[prof_sender_of(position++, nr_cpus)];

        if ( !sender->nr_targets )
            init_timer(&sender->timer, send_ticks, sender, cpu);
        sender->targets[sender->nr_targets++] =
            cpumask_cycle(cpu, &cpu_online_map);
    }

    write_atomic(&tick_period, period);
    prof_nmi_set_in_use(true);

    /* Odd senders start later, so that no sender is sampled as it sends. */
    for ( i = 0; i < nr_senders; i++ )
    {
        s_time_t first = now + i % 2 * min(period / 2, MILLISECS(10));

        senders[i].schedule =
            (struct prof_tick_schedule){ period, first, .random = now };
        set_timer(&senders[i].timer, first);
    }

    return 0;
}

static void cf_check nmi_timer_stop(void)
{
    unsigned int i;

    for ( i = 0; i < nr_senders; i++ )
        kill_timer(&senders[i].timer);
    XFREE(senders);

    /* A tick that is still pending is claimed, but takes no sample. */
    write_atomic(&tick_period, 0);
    prof_synchronize();
    prof_nmi_set_in_use(false);
}

const struct prof_source prof_nmi_timer_source = {
    .available = nmi_timer_available,
    .start = nmi_timer_start,
    .stop = nmi_timer_stop,
};
