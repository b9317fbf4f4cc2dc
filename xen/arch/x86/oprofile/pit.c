/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Channel 0 of the PIT as the NMI timer, through IRQ0's pin of the IO-APIC.
 * Unlike an FSB message, that route works with interrupt remapping.
 */

#include <asm/io.h>
#include <asm/io_apic.h>

#include "nmi_timer.h"

#define PIT_HZ      1193182
#define PIT_COUNTER 0x40
#define PIT_COMMAND 0x43

#define CMD_ONE_SHOT    0x30 /* Channel 0, both bytes, mode 0, binary. */
#define CMD_READ_STATUS 0xe2 /* Of channel 0. */
#define STATUS_SETTINGS 0x3f /* As in the last command. */
#define STATUS_OUTPUT   0x80

static uint8_t read_status(void)
{
    outb(CMD_READ_STATUS, PIT_COMMAND);

    return inb(PIT_COUNTER);
}

static void load(uint16_t count)
{
    outb(CMD_ONE_SHOT, PIT_COMMAND);
    outb(count & 0xff, PIT_COUNTER);
    outb(count >> 8, PIT_COUNTER);
}

static int cf_check pit_acquire(void)
{
    return ioapic_irq0_as_nmi(true);
}

static void cf_check pit_release(void)
{
    /* The last shot arrives as an ordinary IRQ0, which is harmless. */
    load(0);
    ioapic_irq0_as_nmi(false);
}

static bool cf_check pit_arm(s_time_t delay)
{
    load(delay * PIT_HZ / SECONDS(1));

    return true;
}

static bool cf_check pit_fired(void)
{
    return read_status() & STATUS_OUTPUT;
}

static const struct prof_nmi_device pit_device = {
    .max_delay = MILLISECS(50),
    .acquire = pit_acquire,
    .release = pit_release,
    .arm = pit_arm,
    .fired = pit_fired,
};

static bool cf_check pit_available(void)
{
    static bool probed, parked;

    /*
     * Xen parks the channel in one-shot mode unless it needs its ticks.  Look
     * only once: later on, an NMI could be using the ports.
     */
    if ( !probed )
    {
        parked = (read_status() & STATUS_SETTINGS) == CMD_ONE_SHOT;
        probed = true;
    }

    return parked && !prof_hpet_has_irq0();
}

static int cf_check pit_start(s_time_t period)
{
    return prof_nmi_timer_start(&pit_device, period);
}

const struct prof_source prof_pit_source = {
    .available = pit_available,
    .start = pit_start,
    .stop = prof_nmi_timer_stop,
};
