/* SPDX-License-Identifier: GPL-2.0-only */

#include "pmu.h"

/* No more foreign NMIs than this can be mistaken for late ones, in a row. */
#define MAX_EXPECTED 4
#define EXPECT_FOR   SECONDS(1)

static DEFINE_PER_CPU(unsigned int, expected);
static DEFINE_PER_CPU(s_time_t, expected_until); /* Never, while in use. */

void prof_pmu_expect_nmis(unsigned int nr)
{
    this_cpu(expected) = min(this_cpu(expected) + nr, MAX_EXPECTED + 0U);
}

bool prof_pmu_absorb_nmi(bool explained)
{
    if ( !this_cpu(expected) )
        return explained;

    /* On Intel this NMI has masked the entry that the watchdog shares. */
    if ( nmi_watchdog != NMI_NONE )
        apic_write(APIC_LVTPC, APIC_DM_NMI);

    if ( NOW() > this_cpu(expected_until) )
        this_cpu(expected) = 0;
    else if ( !explained && !nmi_watchdog_due() )
    {
        this_cpu(expected)--;
        return true;
    }

    return explained;
}

static void take_lvtpc(struct prof_pmu *pmu)
{
    if ( pmu->holds_lvtpc )
        return;

    this_cpu(expected_until) = STIME_MAX;
    pmu->saved_lvtpc =
        nmi_watchdog == NMI_NONE ? apic_read(APIC_LVTPC) : APIC_DM_NMI;
    pmu->holds_lvtpc = true;
    apic_write(APIC_LVTPC, APIC_DM_NMI);
}

static void give_back_lvtpc(struct prof_pmu *pmu)
{
    uint32_t lvterr;

    if ( !pmu->holds_lvtpc )
        return;

    /* The entry may have had vector 0, which it is an error to write. */
    lvterr = apic_read(APIC_LVTERR);
    apic_write(APIC_LVTERR, lvterr | APIC_LVT_MASKED);
    apic_write(APIC_LVTPC, pmu->saved_lvtpc);
    apic_write(APIC_LVTERR, lvterr);

    pmu->holds_lvtpc = false;
    this_cpu(expected_until) = NOW() + EXPECT_FOR;
}

static bool change_bits(uint32_t msr, uint64_t mask, uint64_t bits,
                        uint64_t *old)
{
    return !rdmsr_safe(msr, *old) && !wrmsr_safe(msr, (*old & ~mask) | bits);
}

bool prof_counter_start(struct prof_pmu *pmu, struct prof_counter *counter,
                        uint64_t config, uint64_t load)
{
    uint64_t control = counter->run_bits, old;

    if ( rdmsr_safe(counter->control_msr, counter->saved_control) ||
         rdmsr_safe(counter->count_msr, counter->saved_count) ||
         wrmsr_safe(counter->load_msr, -load & counter->count_mask) )
        return false;

    counter->running = true;

    if ( pmu->global_control_msr )
    {
        if ( wrmsr_safe(pmu->global_clear_msr, counter->global_bit) ||
             !change_bits(pmu->global_control_msr, 0, counter->global_bit,
                          &old) )
            return false;

        pmu->global_bits |= counter->global_bit;
        pmu->global_bits_set |= counter->global_bit & ~old;
    }

    if ( !counter->fixed_config )
        control |= config & pmu->info.config_mask;

    if ( load )
    {
        take_lvtpc(pmu);
        control |= counter->interrupt_bits;
    }

    return change_bits(counter->control_msr, counter->control_mask, control,
                       &old);
}

void prof_pmu_stop(struct prof_pmu *pmu)
{
    struct prof_counter *c;
    uint64_t old;

    for ( c = pmu->counters; c < pmu->counters + pmu->nr_counters; c++ )
    {
        if ( !c->running )
            continue;

        change_bits(c->control_msr, c->control_mask,
                    c->saved_control & c->control_mask, &old);
        wrmsr_safe(c->load_msr, c->saved_count);
        c->running = false;
    }

    if ( pmu->global_bits )
    {
        change_bits(pmu->global_control_msr, pmu->global_bits_set, 0, &old);
        wrmsrl(pmu->global_clear_msr, pmu->global_bits);
    }

    pmu->global_bits = 0;
    pmu->global_bits_set = 0;
    give_back_lvtpc(pmu);
}

uint64_t prof_counter_read(const struct prof_counter *counter)
{
    uint64_t value;

    rdmsrl(counter->count_msr, value);

    return value & counter->count_mask;
}

void prof_counter_load(const struct prof_counter *counter, uint64_t load)
{
    wrmsrl(counter->load_msr, -load & counter->count_mask);
}

/* In this order, or Intel's big cores raise a second NMI. */
void prof_pmu_acknowledge(const struct prof_pmu *pmu)
{
    if ( pmu->global_bits )
        wrmsrl(pmu->global_clear_msr, pmu->global_bits);

    apic_write(APIC_LVTPC, APIC_DM_NMI);
}
