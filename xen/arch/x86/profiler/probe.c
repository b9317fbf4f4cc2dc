/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding the counters that are free and that really work. */

#include "counters.h"

#define TRIAL_US       5
#define NMI_TRIAL_LOAD 1000
#define NMI_TRIALS     1000

static bool is_enabled(const struct prof_counter *counter)
{
    uint64_t control;

    return !prof_rdmsr_safe(counter->control_msr, &control) &&
           (control & counter->enable_bits);
}

/*
 * Under another hypervisor the registers may be missing or ignore writes, or
 * hold what is written and yet never count.  Returns an XENOPROF2_PMU_* state.
 */
static unsigned int try_counter(struct prof_pmu *pmu,
                                struct prof_counter *counter)
{
    unsigned int state = XENOPROF2_PMU_ABSENT;

    /* A counter that is already enabled is the watchdog's or the firmware's. */
    if ( is_enabled(counter) )
        return XENOPROF2_PMU_TAKEN;

    if ( prof_counter_start(pmu, counter, pmu->cycles_config, 0) &&
         is_enabled(counter) )
    {
        udelay(TRIAL_US);
        state = prof_counter_read(counter) ? XENOPROF2_PMU_USABLE
                                           : XENOPROF2_PMU_DEAD;
    }

    prof_pmu_stop(pmu);

    return state;
}

static bool raises_nmi(struct prof_pmu *pmu, struct prof_counter *counter)
{
    unsigned int before = ACCESS_ONCE(this_cpu(nmi_count)), left = NMI_TRIALS;

    prof_nmi_expect(1);

    if ( !prof_counter_start(pmu, counter, pmu->cycles_config, NMI_TRIAL_LOAD) )
        left = 0;

    for ( ; left && ACCESS_ONCE(this_cpu(nmi_count)) == before; left-- )
    {
        udelay(TRIAL_US);
        prof_counter_read(counter); /* An emulator may count only when asked. */
    }

    prof_pmu_stop(pmu);

    return left;
}

static bool describe(struct prof_pmu *pmu)
{
    memset(pmu, 0, sizeof(*pmu));
    pmu->info.state = XENOPROF2_PMU_ABSENT;

    return prof_intel_describe(pmu) || prof_amd_describe(pmu);
}

void prof_probe_cpu(struct prof_pmu *pmu)
{
    struct xenoprof2_pmu *info = &pmu->info;
    unsigned int i, kept = 0, states = 0;

    if ( !describe(pmu) )
        return;

    if ( (apic_read(APIC_LVTPC) & (APIC_LVT_MASKED | APIC_DM_MASK)) ==
         APIC_DM_SMI )
    {
        info->state = XENOPROF2_PMU_TAKEN;
        return;
    }

    for ( i = 0; i < pmu->nr_counters; i++ )
    {
        struct prof_counter *counter = &pmu->counters[i];
        unsigned int state = try_counter(pmu, counter);

        states |= 1U << state;
        if ( state != XENOPROF2_PMU_USABLE )
            continue;

        if ( counter->fixed_config )
            info->fixed_free |= counter->global_bit >> 32;
        else
            info->general_free++;

        pmu->counters[kept++] = *counter;
    }

    pmu->nr_counters = kept;
    if ( kept )
        info->state = XENOPROF2_PMU_USABLE;
    else if ( states & (1U << XENOPROF2_PMU_DEAD) )
        info->state = XENOPROF2_PMU_DEAD;
    else if ( states & (1U << XENOPROF2_PMU_TAKEN) )
        info->state = XENOPROF2_PMU_TAKEN;
}

struct survey {
    spinlock_t lock;
    struct xenoprof2_pmu *common;
    bool is_first, try_nmi, look_only;
};

static void cf_check survey_cpu(void *data)
{
    struct survey *survey = data;
    struct prof_pmu pmu;

    if ( !survey->look_only )
        prof_probe_cpu(&pmu);
    else if ( describe(&pmu) )
        pmu.info.state = XENOPROF2_PMU_VPMU;

    if ( survey->try_nmi && pmu.info.state == XENOPROF2_PMU_USABLE &&
         !raises_nmi(&pmu, &pmu.counters[0]) )
        pmu.info.flags |= XENOPROF2_PMU_NO_NMI;

    spin_lock(&survey->lock);
    if ( survey->is_first )
        *survey->common = pmu.info;
    prof_pmu_merge(survey->common, &pmu.info);
    survey->is_first = false;
    spin_unlock(&survey->lock);
}

void prof_probe_host(struct xenoprof2_pmu *info, bool try_nmi)
{
    struct survey survey = {
        .lock = SPIN_LOCK_UNLOCKED,
        .common = info,
        .is_first = true,
        .try_nmi = try_nmi,
        .look_only = !prof_settings.reserve_vpmu(true),
    };

    on_each_cpu(survey_cpu, &survey, 1);
    if ( !survey.look_only )
        prof_settings.reserve_vpmu(false);

    info->family = boot_cpu_data.x86;
    info->model = boot_cpu_data.x86_model;
    info->cpu_khz = cpu_khz;
    if ( nmi_watchdog != NMI_NONE )
        info->flags |= XENOPROF2_PMU_WATCHDOG;
    if ( prof_has(RDPMC) && prof_can_intercept_rdpmc() )
        info->flags |= XENOPROF2_PMU_PRIVATE;
}
