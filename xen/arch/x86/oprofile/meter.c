/* SPDX-License-Identifier: GPL-2.0-only */

#include "meter.h"
#include "ring.h"
#include "sample.h"

/* For the context switch, since per-CPU data take longer to reach. */
bool __read_mostly profiler_has_meters;

static DEFINE_PER_CPU(struct prof_meter *, profiler_meter);

/* The consumer can spoil these sums, and so harm only itself. */
#define add_shared(field, amount)                                              \
    write_atomic(&(field), read_atomic(&(field)) + (amount))

static void charge(struct prof_meter *meter)
{
    struct xenoprof2_ring *ring = prof_current_ring()->shared;
    s_time_t elapsed = max(NOW() - meter->since, 0L);
    unsigned int i;

    meter->since += elapsed;

    if ( this_cpu(profiler_asleep) )
        add_shared(ring->asleep_ns, elapsed);
    else
    {
        meter->awake += elapsed;
        add_shared(ring->awake_ns, elapsed);
    }

    for ( i = 0; i < meter->nr_counters; i++ )
    {
        uint64_t reading = prof_counter_read(meter->counters[i]);

        add_shared(ring->counts[i], (reading - meter->readings[i]) &
                                        meter->counters[i]->count_mask);
        meter->readings[i] = reading;
    }
}

void profiler_read_meter(void)
{
    unsigned long flags;

    local_irq_save(flags);
    if ( this_cpu(profiler_meter) )
        charge(this_cpu(profiler_meter));
    local_irq_restore(flags);
}

void prof_meter_start(struct prof_meter *meter)
{
    meter->since = NOW();
    this_cpu(profiler_meter) = meter;
}

void prof_meter_stop(void)
{
    profiler_read_meter();
    this_cpu(profiler_meter) = NULL;
}

s_time_t prof_meter_awake(const struct prof_meter *meter, s_time_t now)
{
    return meter->awake + (this_cpu(profiler_asleep) ? 0 : now - meter->since);
}
