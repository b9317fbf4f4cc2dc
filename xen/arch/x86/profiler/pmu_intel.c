/* SPDX-License-Identifier: GPL-2.0-only */
/* Intel's architectural performance monitoring, from version 1 on. */

#include "pmu.h"

#define CAPABILITY_FULL_WIDTH  (1UL << 13)
#define TSX_WORKAROUND_COUNTER 3

static bool is_valid_width(unsigned int width)
{
    return width >= 32 && width <= 64;
}

static void add_fixed(struct prof_pmu *pmu, uint32_t present,
                      unsigned int width)
{
    static const uint16_t configs[PROF_MAX_FIXED] = {
        0x00c0, 0x003c, XENOPROF2_INTEL_REF_CYCLES
    };
    unsigned int i;

    for ( i = 0; i < PROF_MAX_FIXED && is_valid_width(width); i++ )
    {
        if ( !(present & (1U << i)) )
            continue;

        pmu->counters[pmu->nr_counters++] = (struct prof_counter){
            .control_msr = MSR_CORE_PERF_FIXED_CTR_CTRL,
            .count_msr = MSR_CORE_PERF_FIXED_CTR0 + i,
            .load_msr = MSR_CORE_PERF_FIXED_CTR0 + i,
            .fixed_config = configs[i],
            .control_mask = 0xfUL << (4 * i),
            .enable_bits = 0x3UL << (4 * i),
            .run_bits = 0x3UL << (4 * i),
            .interrupt_bits = 0x8UL << (4 * i),
            .global_bit = 1UL << (32 + i),
            .count_mask = ~0UL >> (64 - width),
            .max_load = ~0UL >> (66 - width),
        };
    }
}

/* Unless transactions are made to abort, the microcode uses a counter. */
static bool tsx_needs_counter(void)
{
    uint64_t value;

    return cpu_has_tsx_force_abort &&
           !prof_rdmsr_safe(MSR_TSX_FORCE_ABORT, &value) &&
           !(value & TSX_FORCE_ABORT_RTM);
}

static void add_general(struct prof_pmu *pmu)
{
    uint64_t capabilities;
    unsigned int i;

    if ( cpu_has_pdcm &&
         !prof_rdmsr_safe(MSR_IA32_PERF_CAPABILITIES, &capabilities) &&
         (capabilities & CAPABILITY_FULL_WIDTH) )
        pmu->info.flags |= XENOPROF2_PMU_FULL_WIDTH;

    for ( i = 0; i < pmu->info.general; i++ )
    {
        struct prof_counter *counter;

        if ( i == TSX_WORKAROUND_COUNTER && tsx_needs_counter() )
            continue;

        counter =
            prof_pmu_add_general(pmu, i, MSR_P6_EVNTSEL(i), MSR_P6_PERFCTR(i));

        /* The legacy MSR takes 32 bits, and sign-extends them. */
        if ( pmu->info.flags & XENOPROF2_PMU_FULL_WIDTH )
            counter->load_msr = MSR_IA32_A_PERFCTR0 + i;
        else
            counter->max_load = 1UL << 30;
    }
}

bool prof_intel_describe(struct prof_pmu *pmu)
{
    struct xenoprof2_pmu *info = &pmu->info;
    unsigned int eax, ebx, ecx, edx;
    uint64_t misc;

    /* An underlying hypervisor may show leaf 0xa and yet have no counters. */
    if ( current_cpu_data.x86_vendor != X86_VENDOR_INTEL ||
         current_cpu_data.cpuid_level < 0xa ||
         prof_rdmsr_safe(MSR_IA32_MISC_ENABLE, &misc) ||
         !(misc & MSR_IA32_MISC_ENABLE_PERF_AVAIL) )
        return false;

    cpuid(0xa, &eax, &ebx, &ecx, &edx);
    if ( !(eax & 0xff) || !is_valid_width(MASK_EXTR(eax, 0xff0000)) )
        return false;

    info->driver = XENOPROF2_DRIVER_INTEL;
    info->version = eax & 0xff;
    info->general = min(MASK_EXTR(eax, 0xff00U), PROF_MAX_GENERAL + 0U);
    info->width = MASK_EXTR(eax, 0xff0000);
    info->missing_events = ebx | (~0UL << min(eax >> 24, 32U));
    info->config_mask = PROF_SELECT_CONFIG;
    if ( cpu_has_hybrid )
        info->flags |= XENOPROF2_PMU_HYBRID;
    pmu->cycles_config = 0x003c;

    if ( info->version >= 2 )
    {
        pmu->global_control_msr = MSR_CORE_PERF_GLOBAL_CTRL;
        pmu->global_clear_msr = MSR_CORE_PERF_GLOBAL_OVF_CTRL;
        add_fixed(pmu,
                  ((1U << (edx & 0x1f)) - 1) | (info->version >= 5 ? ecx : 0),
                  MASK_EXTR(edx, 0x1fe0));
    }

    add_general(pmu);

    return true;
}
