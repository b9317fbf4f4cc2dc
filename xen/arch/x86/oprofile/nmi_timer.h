/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sampling from a platform timer that sends an NMI to CPU 0.
 *
 * An NMI does not say where it came from.  The timer therefore runs one shot at
 * a time, and an NMI is ours only if the device says that the shot has fired.
 * That also means that ticks can never come faster than they are handled.
 */

#ifndef OPROFILE_NMI_TIMER_H
#define OPROFILE_NMI_TIMER_H

#include "source.h"

struct prof_nmi_device {
    s_time_t max_delay;

    /* Route the interrupt to CPU 0 as an NMI, or put all back as it was. */
    int (*acquire)(void);
    void (*release)(void);

    /*
     * In NMI context, on CPU 0.  arm() returns false if, besides the NMI that
     * was asked for, the device may send one that fired() cannot explain.
     */
    bool (*arm)(s_time_t delay);
    bool (*fired)(void);
};

/* Whether the HPET has taken the PIT's place. */
bool prof_hpet_has_irq0(void);

int prof_nmi_timer_start(const struct prof_nmi_device *dev, s_time_t period);
void cf_check prof_nmi_timer_stop(void);

/* Returns whether the NMI was a tick. */
bool prof_nmi_timer_nmi(const struct cpu_user_regs *regs, bool rendezvous);

#endif /* OPROFILE_NMI_TIMER_H */
