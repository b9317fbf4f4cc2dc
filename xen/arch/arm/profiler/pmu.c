/* SPDX-License-Identifier: GPL-2.0-only */

#include <xen/acpi.h>
#include <xen/device_tree.h>

#include "counters.h"

#define MDCR_HPMN        0x1fU
#define MDCR_HPME        (1U << 7)
#define MDCR_OURS        (PROF_FIRST_COUNTER | MDCR_HPME)
#define PMCR_ENABLE      (1U << 0)
#define PMEVTYPER_IN_EL2 (1U << 27)
#define ALL_COUNTERS     0xffffffffU

#define FIRST_PPI 16

bool __read_mostly prof_owns_pmu;

static int overflow_irq = -1;
static DEFINE_PER_CPU(struct irqaction, overflow_action);

/* What this CPU adds to each vCPU's MDCR_EL2. */
static DEFINE_PER_CPU(register_t, mdcr_bits);

void prof_pmu_find_irq(void)
{
    const struct dt_device_node *node;

    if ( !acpi_disabled )
        return;

    /* Cores have names of their own, such as "arm,cortex-a53-pmu". */
    dt_for_each_device_node(dt_host, node)
    {
        const char *name = dt_get_property(node, "compatible", NULL);
        int irq;

        if ( !name || !strstr(name, "-pmu") ||
             !(strstr(name, "arm,armv8") || strstr(name, "arm,cortex") ||
               strstr(name, "arm,neoverse")) )
            continue;

        /* One PPI must serve every core.  SPIs are the hardware domain's. */
        irq = platform_get_irq(node, 0);
        if ( irq < FIRST_PPI || irq >= NR_LOCAL_IRQS ||
             (overflow_irq >= 0 && irq != overflow_irq) )
        {
            overflow_irq = -1;
            return;
        }
        overflow_irq = irq;
    }
}

bool prof_pmu_has_irq(void)
{
    return overflow_irq >= 0;
}

static void handle_irq(int irq, void *unused)
{
    /* Handlers run with interrupts on, and prof_synchronize() must wait. */
    local_irq_disable();
    prof_counters_interrupt(get_irq_regs());
    local_irq_enable();
}

/* It is never released: release_irq() could wait for a handler that it has
 * interrupted. */
void prof_pmu_enable_interrupt(void)
{
    struct irqaction *action = &this_cpu(overflow_action);

    if ( irq_to_desc(overflow_irq)->action )
        return;

    *action = (struct irqaction){ .handler = handle_irq, .name = "profiler" };
    setup_irq(overflow_irq, 0, action);
}

static void set_mdcr(register_t bits)
{
    WRITE_SYSREG((READ_SYSREG(MDCR_EL2) & ~(MDCR_HPMN | MDCR_HPME)) | bits,
                 MDCR_EL2);
    isb();
}

unsigned long prof_mdcr_bits(void)
{
    return this_cpu(mdcr_bits);
}

/* Some cores count cycles during WFI, which would give samples of no work. */
void prof_freeze_counters(bool is_frozen)
{
    if ( this_cpu(mdcr_bits) )
        set_mdcr(is_frozen ? PROF_FIRST_COUNTER : MDCR_OURS);
}

static void select_counter(const struct prof_counter *counter)
{
    WRITE_SYSREG(counter->index, PMSELR_EL0);
    isb();
}

uint64_t prof_counter_read(const struct prof_counter *counter)
{
    select_counter(counter);

    return READ_SYSREG(PMXEVCNTR_EL0) & counter->count_mask;
}

void prof_counter_load(const struct prof_counter *counter, uint64_t load)
{
    select_counter(counter);
    WRITE_SYSREG(-load & counter->count_mask, PMXEVCNTR_EL0);
}

static void disable(uint32_t counters)
{
    WRITE_SYSREG(counters, PMCNTENCLR_EL0);
    WRITE_SYSREG(counters, PMINTENCLR_EL1);
    isb();
    WRITE_SYSREG(counters, PMOVSCLR_EL0);
}

bool prof_counter_start(struct prof_pmu *pmu, struct prof_counter *counter,
                        uint64_t config, uint64_t load)
{
    uint32_t bit = 1U << counter->index;

    if ( load && !prof_pmu_has_irq() )
        return false;

    /* A reset leaves the registers unknown, and so does a guest with vPMU. */
    if ( !pmu->running )
    {
        disable(ALL_COUNTERS);
        WRITE_SYSREG(READ_SYSREG(PMCR_EL0) | PMCR_ENABLE, PMCR_EL0);
        this_cpu(mdcr_bits) = MDCR_OURS;
        set_mdcr(MDCR_OURS);
    }

    select_counter(counter);
    WRITE_SYSREG(config | PMEVTYPER_IN_EL2, PMXEVTYPER_EL0);
    prof_counter_load(counter, load);
    if ( load )
        WRITE_SYSREG(bit, PMINTENSET_EL1);
    WRITE_SYSREG(bit, PMCNTENSET_EL0);
    isb();
    pmu->running |= bit;

    return true;
}

void prof_pmu_stop(struct prof_pmu *pmu)
{
    unsigned int i;

    if ( !pmu->running )
        return;

    disable(pmu->running);

    /* A later guest with vPMU must not find the host's counts. */
    for ( i = 0; i < pmu->nr_counters; i++ )
        prof_counter_load(&pmu->counters[i], 0);

    WRITE_SYSREG(READ_SYSREG(PMCR_EL0) & ~PMCR_ENABLE, PMCR_EL0);
    this_cpu(mdcr_bits) = 0;
    set_mdcr(0);
    pmu->running = 0;
}

uint64_t prof_pmu_pause(const struct prof_pmu *pmu)
{
    WRITE_SYSREG(pmu->running, PMCNTENCLR_EL0);
    isb();

    return pmu->running;
}

void prof_pmu_resume(const struct prof_pmu *pmu, uint64_t running)
{
    WRITE_SYSREG(running, PMOVSCLR_EL0);
    WRITE_SYSREG(running, PMCNTENSET_EL0);
    isb();
}
