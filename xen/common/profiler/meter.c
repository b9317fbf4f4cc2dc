/* SPDX-License-Identifier: GPL-2.0-only */

#include "arch.h"
#include "meter.h"
#include "ring.h"

bool __read_mostly prof_wants_switches;

/* The consumer can corrupt these shared sums, but that harms only itself. */
#define add_shared(field, amount)                                              \
    write_atomic(&(field), read_atomic(&(field)) + (amount))

static void charge(struct prof_meter *meter, bool is_asleep)
{
    struct xenoprof2_ring *ring = prof_current_ring()->shared;
    s_time_t elapsed = max(NOW() - meter->since, 0L);
    unsigned int i;

    meter->since += elapsed;
    if ( !is_asleep )
        write_atomic(&meter->awake, meter->awake + elapsed);

    if ( !prof_has(SWITCH) )
        return;

    if ( is_asleep )
        add_shared(ring->asleep_ns, elapsed);
    else
        add_shared(ring->awake_ns, elapsed);

    for ( i = 0; i < meter->nr_counters; i++ )
    {
        uint64_t reading = prof_counter_read(meter->counts[i].counter);

        add_shared(ring->counts[i], (reading - meter->counts[i].reading) &
                                        meter->counts[i].mask);
        meter->counts[i].reading = reading;
    }
}

void prof_read_meter(void)
{
    const struct prof_cpu *cpu = prof_this_cpu();

    ASSERT(!local_irq_is_enabled());

    if ( cpu->meter )
        charge(cpu->meter, cpu->is_asleep);
}

void prof_note_sleep(bool is_asleep)
{
    unsigned long flags;

    /*
     * The caller tested the flag with interrupts on, so the session may have
     * closed since.
     */
    local_irq_save(flags);
    if ( ACCESS_ONCE(prof_wants_idle) )
    {
        struct prof_cpu *cpu = prof_this_cpu();

        if ( cpu->meter )
            charge(cpu->meter, cpu->is_asleep);
        cpu->is_asleep = is_asleep;
    }
    local_irq_restore(flags);
}

void prof_meter_start(struct prof_meter *meter)
{
    ASSERT(!local_irq_is_enabled());

    meter->since = NOW();
    prof_this_cpu()->meter = meter;
}

void prof_meter_stop(void)
{
    prof_read_meter();
    prof_this_cpu()->meter = NULL;
}
