/* SPDX-License-Identifier: GPL-2.0-only */

#include "pmu.h"

static void take_lvtpc(struct prof_pmu *pmu)
{
    if ( pmu->holds_lvtpc )
        return;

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

    /*
     * The saved LVTPC may have vector 0, and writing that raises an APIC error.
     */
    lvterr = apic_read(APIC_LVTERR);
    apic_write(APIC_LVTERR, lvterr | APIC_LVT_MASKED);
    apic_write(APIC_LVTPC, pmu->saved_lvtpc);
    apic_write(APIC_LVTERR, lvterr);

    pmu->holds_lvtpc = false;
}

static bool change_bits(uint32_t msr, uint64_t mask, uint64_t bits,
                        uint64_t *old)
{
    return !prof_rdmsr_safe(msr, &*old) &&
           !wrmsr_safe(msr, (*old & ~mask) | bits);
}

bool prof_counter_start(struct prof_pmu *pmu, struct prof_counter *counter,
                        uint64_t config, uint64_t load)
{
    uint64_t control = counter->run_bits, old;

    if ( prof_rdmsr_safe(counter->control_msr, &counter->saved_control) ||
         prof_rdmsr_safe(counter->count_msr, &counter->saved_count) ||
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

    counter->control = control;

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

/* For CPUs with no global control, where each counter has its own register. */
static void write_controls(const struct prof_pmu *pmu, uint64_t mask)
{
    const struct prof_counter *c;

    for ( c = pmu->counters; c < pmu->counters + pmu->nr_counters; c++ )
        if ( c->running )
            wrmsrl(c->control_msr, c->control & mask);
}

uint64_t prof_pmu_pause(const struct prof_pmu *pmu)
{
    uint64_t global = 0;

    if ( pmu->global_bits )
    {
        rdmsrl(pmu->global_control_msr, global);
        wrmsrl(pmu->global_control_msr, global & ~pmu->global_bits);
    }
    else
        write_controls(pmu, ~PROF_SELECT_ENABLE);

    return global;
}

/*
 * Clear the overflow status before unmasking LVTPC, or Intel's big cores raise
 * a second NMI.
 */
void prof_pmu_resume(const struct prof_pmu *pmu, uint64_t global)
{
    if ( pmu->global_bits )
        wrmsrl(pmu->global_clear_msr, pmu->global_bits);

    apic_write(APIC_LVTPC, APIC_DM_NMI);

    if ( pmu->global_bits )
        wrmsrl(pmu->global_control_msr, global);
    else
        write_controls(pmu, ~0UL);
}
