/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An HPET comparator as the NMI timer.  The main counter may be Xen's clock,
 * and is only read.  There are two routes:
 *
 * - An FSB message, when there is no interrupt remapping to block it.
 * - IRQ0, when Xen has put comparator 0 in the place of a PIT that is gated
 *   off, and has no more use for it.
 */

#include <xen/acpi.h>
#include <xen/iommu.h>

#include <asm/fixmap.h>
#include <asm/hpet.h>
#include <asm/io_apic.h>
#include <asm/msi.h>

#include "nmi_timer.h"

#define MSI_DATA_NMI (dest_NMI << MSI_DATA_DELIVERY_MODE_SHIFT)

/* How far the counter may still read short of a comparator that has fired. */
#define SLACK MICROSECS(2)

static uint64_t __read_mostly rate;

static unsigned int channel;
static bool via_irq0;
static uint32_t saved_cfg;
static uint32_t comparator;

static uint32_t ns_to_counts(s_time_t ns)
{
    return ns * (rate / 1000) / MILLISECS(1);
}

bool prof_hpet_has_irq0(void)
{
    return rate && (hpet_read32(HPET_CFG) & HPET_CFG_LEGACY);
}

static bool fsb_usable(void)
{
    return !iommu_intremap && cpu_physical_id(0) < 0xff &&
           !(acpi_gbl_FADT.boot_flags & ACPI_FADT_NO_MSI);
}

static int find_channel(void)
{
    int n;

    /* Xen needs the comparators to wake CPUs whose own timers stop. */
    if ( !rate || hpet_broadcast_is_available() )
        return -ENODEV;

    if ( prof_hpet_has_irq0() )
        return 0;

    for ( n = MASK_EXTR(hpet_read32(HPET_ID), HPET_ID_NUMBER);
          n >= 0 && fsb_usable(); n-- )
        if ( (hpet_read32(HPET_Tn_CFG(n)) &
              (HPET_TN_FSB_CAP | HPET_TN_ENABLE)) == HPET_TN_FSB_CAP )
            return n;

    return -ENODEV;
}

static void cf_check hpet_release(void)
{
    /* After boot nothing needs the ticks of legacy mode: leave them off. */
    hpet_write32(saved_cfg & ~HPET_TN_ENABLE, HPET_Tn_CFG(channel));

    if ( via_irq0 )
        ioapic_irq0_as_nmi(false);
}

static int cf_check hpet_acquire(void)
{
    int rc = find_channel();
    uint32_t cfg;

    if ( rc < 0 )
        return rc;

    channel = rc;
    via_irq0 = prof_hpet_has_irq0();
    saved_cfg = hpet_read32(HPET_Tn_CFG(channel));

    if ( via_irq0 && (rc = ioapic_irq0_as_nmi(true)) != 0 )
        return rc;

    cfg = saved_cfg & ~(HPET_TN_ENABLE | HPET_TN_LEVEL | HPET_TN_PERIODIC);
    cfg |= HPET_TN_32BIT | (via_irq0 ? 0 : HPET_TN_FSB);
    hpet_write32(cfg, HPET_Tn_CFG(channel));

    if ( !via_irq0 )
    {
        hpet_write32(MSI_DATA_NMI, HPET_Tn_ROUTE(channel));
        hpet_write32(MSI_ADDR_HEADER | MSI_ADDR_DEST_ID(cpu_physical_id(0)),
                     HPET_Tn_ROUTE(channel) + 4);
    }

    comparator = hpet_read32(HPET_COUNTER) + INT_MAX / 2;
    hpet_write32(comparator, HPET_Tn_CMP(channel));
    hpet_write32(cfg | HPET_TN_ENABLE, HPET_Tn_CFG(channel));

    return 0;
}

static bool cf_check hpet_arm(s_time_t delay)
{
    uint32_t counts = ns_to_counts(delay), previous = comparator;
    unsigned int tries;

    /* A comparator that is written too late may or may not fire. */
    for ( tries = 0; tries < 4; tries++, counts *= 2 )
    {
        comparator = hpet_read32(HPET_COUNTER) + counts;
        hpet_write32(comparator, HPET_Tn_CMP(channel));

        if ( (int32_t)(comparator - hpet_read32(HPET_COUNTER)) > 0 )
            break;
    }

    /* In 32-bit one-shot mode, the wrap of the counter interrupts too. */
    return !tries && comparator > previous && comparator < UINT_MAX - counts;
}

static bool cf_check hpet_fired(void)
{
    return (int32_t)(hpet_read32(HPET_COUNTER) + ns_to_counts(SLACK) -
                     comparator) >= 0;
}

static const struct prof_nmi_device hpet_device = {
    .max_delay = MILLISECS(50),
    .acquire = hpet_acquire,
    .release = hpet_release,
    .arm = hpet_arm,
    .fired = hpet_fired,
};

static bool cf_check hpet_available(void)
{
    return find_channel() >= 0;
}

static int cf_check hpet_start(s_time_t period)
{
    return prof_nmi_timer_start(&hpet_device, period);
}

const struct prof_source prof_hpet_source = {
    .available = hpet_available,
    .start = hpet_start,
    .stop = prof_nmi_timer_stop,
};

static int __init cf_check hpet_source_init(void)
{
    rate = hpet_setup();

    return 0;
}
__initcall(hpet_source_init);
