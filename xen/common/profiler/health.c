/* SPDX-License-Identifier: GPL-2.0-only */

#include "health.h"
#include "inject.h"
#include "meter.h"

/*
 * A window with under 1/SHORTFALL of the expected samples is a miss.  A CPU is
 * starved after MISSES_TO_STARVE misses in a row; one stall causes only one.
 */
#define MIN_WINDOW       MILLISECS(450)
#define MIN_PERIODS      32
#define SHORTFALL        8
#define MISSES_TO_STARVE 4

/*
 * Shorter periods are judged as this one: a CPU that cannot keep up with a
 * higher rate is busy, not broken.
 */
#define SHORTEST_PERIOD MILLISECS(1)

static struct cpu_health {
    uint64_t taken_at_start;
    uint64_t taken;      /* Samples taken when the window began. */
    s_time_t time;       /* When the window began. */
    unsigned int misses; /* In a row. */
} * health_by_cpu;

static s_time_t started, judged_period;

int prof_health_start(s_time_t period)
{
    unsigned int cpu;

    ASSERT(prof_is_locked() && !health_by_cpu);

    health_by_cpu = prof_or_null(xzalloc_array(struct cpu_health, nr_cpu_ids));
    if ( !health_by_cpu )
        return -ENOMEM;

    for ( cpu = 0; cpu < nr_cpu_ids; cpu++ )
        health_by_cpu[cpu].taken = health_by_cpu[cpu].taken_at_start =
            prof_cpus[cpu].taken;
    started = NOW();
    judged_period = MAX(period, SHORTEST_PERIOD);

    return 0;
}

void prof_health_stop(void)
{
    XFREE(health_by_cpu);
}

void prof_health_check(void)
{
    s_time_t elapsed = NOW() - started;
    unsigned int cpu;

    ASSERT(prof_is_locked());

    for_each_online_cpu ( cpu )
    {
        const struct prof_meter *meter = prof_cpus[cpu].meter;
        struct cpu_health *health = &health_by_cpu[cpu];
        uint64_t taken = read_atomic(&prof_cpus[cpu].taken);
        /* Counters take no samples while a CPU sleeps. */
        s_time_t time = meter ? read_atomic(&meter->awake) : elapsed;
        s_time_t window = time - health->time;
        uint64_t due = window / judged_period;

        if ( window < MIN_WINDOW || due < MIN_PERIODS )
            continue;

        health->misses =
            (taken - health->taken) * SHORTFALL < due ? health->misses + 1 : 0;
        health->taken = taken;
        health->time = time;
    }
}

void prof_health_describe(struct xenoprof2_info *info)
{
    unsigned int cpu;

    for ( cpu = 0; cpu < nr_cpu_ids; cpu++ )
    {
        uint64_t taken = read_atomic(&prof_cpus[cpu].taken);

        info->ticks = MAX(info->ticks, taken);
        if ( !health_by_cpu || !cpu_online(cpu) )
            continue;

        info->ticking_cpus += taken != health_by_cpu[cpu].taken_at_start;
        info->starved_cpus += health_by_cpu[cpu].misses >= MISSES_TO_STARVE;
    }
}
