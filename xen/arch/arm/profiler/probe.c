/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding the counters that really work, and keeping vPMU away from them. */

#include "counters.h"

#define PMCR_NR_COUNTERS(pmcr) (((pmcr) >> 11) & 0x1f)
#define COUNTER_WIDTH          32
#define EVENT_MASK             0xffff
#define EVENT_CYCLES           0x11
#define TRIAL_US               5

/*
 * A guest with vPMU gets the raw registers.  One that was being created as the
 * counters were reserved is missed here, but can reach only counter 0.
 */
bool profiler_reserve_vpmu(bool is_reserved)
{
    const struct domain *d;
    bool is_free = true;

    ACCESS_ONCE(prof_owns_pmu) = is_reserved;
    if ( !is_reserved )
        return true;

    smp_mb();
    rcu_read_lock(&domlist_read_lock);
    for_each_domain ( d )
        is_free &= !is_vpmu_domain(d);
    rcu_read_unlock(&domlist_read_lock);

    return ACCESS_ONCE(prof_owns_pmu) = is_free;
}

void prof_probe_cpu(struct prof_pmu *pmu)
{
    struct xenoprof2_pmu *info = &pmu->info;
    unsigned int index;

    *pmu = (struct prof_pmu){ .info.state = XENOPROF2_PMU_ABSENT };
    if ( !cpu_has_pmu )
        return;

    info->driver = XENOPROF2_DRIVER_ARM;
    info->version = 3;
    info->general = PMCR_NR_COUNTERS(READ_SYSREG(PMCR_EL0));
    info->width = COUNTER_WIDTH;
    info->missing_events = ~READ_SYSREG(PMCEID0_EL0);
    info->config_mask = EVENT_MASK;

    for ( index = PROF_FIRST_COUNTER;
          index < info->general && pmu->nr_counters < PROF_MAX_COUNTERS;
          index++ )
        pmu->counters[pmu->nr_counters++] = (struct prof_counter){
            .index = index,
            .count_mask = GENMASK(COUNTER_WIDTH - 1, 0),
            .max_load = GENMASK(COUNTER_WIDTH - 3, 0),
        };
    info->general_free = pmu->nr_counters;
    if ( !pmu->nr_counters )
        return;

    prof_counter_start(pmu, &pmu->counters[0], EVENT_CYCLES, 0);
    udelay(TRIAL_US);
    info->state = prof_counter_read(&pmu->counters[0]) ? XENOPROF2_PMU_USABLE
                                                       : XENOPROF2_PMU_DEAD;
    prof_pmu_stop(pmu);
}

static void survey_cpu(void *info)
{
    struct prof_pmu pmu;

    prof_probe_cpu(&pmu);
    *(struct xenoprof2_pmu *)info = pmu.info;
}

void prof_probe_host(struct xenoprof2_pmu *info, bool try_interrupt)
{
    struct xenoprof2_pmu own;
    unsigned int cpu;

    if ( !prof_settings.reserve_vpmu(true) )
    {
        *info = (struct xenoprof2_pmu){
            .driver = XENOPROF2_DRIVER_ARM,
            .version = 3,
            .state = XENOPROF2_PMU_VPMU,
        };
        return;
    }

    for_each_online_cpu ( cpu )
    {
        on_selected_cpus(cpumask_of(cpu), survey_cpu, &own, 1);
        if ( cpu == cpumask_first(&cpu_online_map) )
            *info = own;
        prof_pmu_merge(info, &own);
    }
    prof_settings.reserve_vpmu(false);

    info->flags |= XENOPROF2_PMU_PRIVATE;
    if ( !prof_pmu_has_irq() )
        info->flags |= XENOPROF2_PMU_NO_NMI;
}
