/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One CPU's performance counters.  A driver only says which registers there
 * are; pmu.c does all the writing.  Calls are made on that CPU, with
 * interrupts off.
 */

#ifndef X86_PROFILER_PMU_H
#define X86_PROFILER_PMU_H

#include "nmi.h"

#define PROF_MAX_GENERAL  8
#define PROF_MAX_FIXED    3
#define PROF_MAX_COUNTERS (PROF_MAX_GENERAL + PROF_MAX_FIXED)

/* Bits that Intel's and AMD's event select registers share. */
#define PROF_SELECT_CONFIG    0xff84ffffUL /* All that a caller may choose. */
#define PROF_SELECT_ALL_RINGS (3UL << 16)
#define PROF_SELECT_INTERRUPT (1UL << 20)
#define PROF_SELECT_ENABLE    (1UL << 22)

struct prof_counter {
    /* From the driver. */
    uint32_t control_msr, count_msr, load_msr;
    uint32_t fixed_config; /* The one event that it counts, or 0 for any. */
    uint64_t control_mask; /* The counter's bits in control_msr. */
    uint64_t enable_bits, run_bits, interrupt_bits;
    uint64_t global_bit;
    uint64_t count_mask;
    uint64_t max_load;

    bool running;
    uint64_t control; /* The value of its control_mask bits while it runs. */
    uint64_t saved_control, saved_count;
};

struct prof_pmu {
    /* From the driver. */
    struct xenoprof2_pmu info;
    uint32_t cycles_config;
    uint32_t global_control_msr, global_clear_msr; /* 0 if there are none. */
    unsigned int nr_counters;                      /* Fixed ones come first. */
    struct prof_counter counters[PROF_MAX_COUNTERS];

    uint64_t global_bits;     /* Of the counters that are running. */
    uint64_t global_bits_set; /* The global_bits that were off before. */
    bool holds_lvtpc;
    uint32_t saved_lvtpc;
};

/* The drivers.  Each fills in a zeroed @pmu if it supports this CPU. */
bool prof_intel_describe(struct prof_pmu *pmu);
bool prof_amd_describe(struct prof_pmu *pmu);

/* For drivers: add a counter that can count any event. */
static inline struct prof_counter *prof_pmu_add_general(struct prof_pmu *pmu,
                                                        unsigned int index,
                                                        uint32_t select_msr,
                                                        uint32_t count_msr)
{
    struct prof_counter *counter = &pmu->counters[pmu->nr_counters++];

    *counter = (struct prof_counter){
        .control_msr = select_msr,
        .count_msr = count_msr,
        .load_msr = count_msr,
        .control_mask = ~0UL,
        .enable_bits = PROF_SELECT_ENABLE,
        .run_bits = PROF_SELECT_ENABLE | PROF_SELECT_ALL_RINGS,
        .interrupt_bits = PROF_SELECT_INTERRUPT,
        .global_bit = 1UL << index,
        .count_mask = ~0UL >> (64 - pmu->info.width),
        .max_load = ~0UL >> (66 - pmu->info.width),
    };

    return counter;
}

/*
 * Overflow with an NMI after @load events; with 0, only count.  Returns false
 * if the CPU refuses.
 */
bool prof_counter_start(struct prof_pmu *pmu, struct prof_counter *counter,
                        uint64_t config, uint64_t load);

/* Stop all counters, and put every register back as it was. */
void prof_pmu_stop(struct prof_pmu *pmu);

/*
 * Load, pause and resume are safe in NMI context: they cannot fault on counters
 * that were started.
 */
void prof_counter_load(const struct prof_counter *counter, uint64_t load);

/*
 * Pass the result of prof_pmu_pause() to prof_pmu_resume(), which also
 * acknowledges all overflows.
 */
uint64_t prof_pmu_pause(const struct prof_pmu *pmu);
void prof_pmu_resume(const struct prof_pmu *pmu, uint64_t global);

static inline bool prof_counter_can_count(const struct prof_pmu *pmu,
                                          const struct prof_counter *counter,
                                          uint64_t config)
{
    if ( counter->fixed_config )
        return counter->fixed_config == config;

    return pmu->info.driver != XENOPROF2_DRIVER_INTEL ||
           config != XENOPROF2_INTEL_REF_CYCLES;
}

/* Overflows arrive as NMIs. */
#define PROF_PMU_TRIGGER           PROF_BY_NMI
#define prof_pmu_set_sampling      prof_nmi_set_in_use
#define prof_pmu_expect_interrupts prof_nmi_expect

static inline void prof_pmu_enable_interrupt(void)
{
    apic_write(APIC_LVTPC, APIC_DM_NMI);
}

/*
 * Send this CPU an NMI to handle overflowed counters.  Their own NMI may still
 * arrive, so expect one extra.
 */
static inline void prof_pmu_force_interrupt(void)
{
    prof_nmi_expect(1);
    prof_send_nmi(smp_processor_id());
}

#endif /* X86_PROFILER_PMU_H */
