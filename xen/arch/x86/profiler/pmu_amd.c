/* SPDX-License-Identifier: GPL-2.0-only */
/* The core counters of AMD and Hygon: legacy, extended, and PerfMonV2. */

#include "pmu.h"

#define NR_LEGACY   4
#define NR_EXTENDED 6
#define WIDTH       48

#define EXTENDED_COUNTERS (1U << 23) /* In ECX of leaf 0x80000001. */
#define PERFMON_LEAF      0x80000022

#define MSR_PERFMON_GLOBAL_CONTROL 0xc0000301
#define MSR_PERFMON_GLOBAL_CLEAR   0xc0000302

#define SELECT_EVENT_HIGH (0xfUL << 32)

bool prof_amd_describe(struct prof_pmu *pmu)
{
    const struct cpuinfo_x86 *c = &current_cpu_data;
    struct xenoprof2_pmu *info = &pmu->info;
    unsigned int i;

    if ( !(c->x86_vendor & (X86_VENDOR_AMD | X86_VENDOR_HYGON)) )
        return false;

    info->driver = XENOPROF2_DRIVER_AMD;
    info->version = XENOPROF2_AMD_LEGACY;
    info->general = NR_LEGACY;
    info->width = WIDTH;
    info->flags = XENOPROF2_PMU_FULL_WIDTH;
    info->config_mask =
        PROF_SELECT_CONFIG | (c->x86 >= 0x10 ? SELECT_EVENT_HIGH : 0);
    pmu->cycles_config = 0x76;

    if ( cpuid_ecx(0x80000001) & EXTENDED_COUNTERS )
    {
        info->version = XENOPROF2_AMD_EXTENDED;
        info->general = NR_EXTENDED;
    }

    if ( c->extended_cpuid_level >= PERFMON_LEAF &&
         (cpuid_eax(PERFMON_LEAF) & 1) )
    {
        info->version = XENOPROF2_AMD_PERFMON_V2;
        info->general = min(cpuid_ebx(PERFMON_LEAF) & 0xf, NR_EXTENDED + 0U);
        pmu->global_control_msr = MSR_PERFMON_GLOBAL_CONTROL;
        pmu->global_clear_msr = MSR_PERFMON_GLOBAL_CLEAR;
    }

    for ( i = 0; i < info->general; i++ )
    {
        if ( info->version == XENOPROF2_AMD_LEGACY )
            prof_pmu_add_general(pmu, i, MSR_K7_EVNTSEL0 + i,
                                 MSR_K7_PERFCTR0 + i);
        else
            prof_pmu_add_general(pmu, i, MSR_AMD_FAM15H_EVNTSEL0 + 2 * i,
                                 MSR_AMD_FAM15H_PERFCTR0 + 2 * i);
    }

    return true;
}
