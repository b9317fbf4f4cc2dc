/* SPDX-License-Identifier: GPL-2.0-only */

#include <xen/timer.h>

#include <asm/io.h>

#include "nmi_relay.h"
#include "nmi_timer.h"
#include "pace.h"
#include "sample.h"
#include "wake.h"

/* Leaves CPU 0 some time between two ticks, however slow the handler is. */
#define MIN_DELAY MICROSECS(20)

/* A shot that is no earlier than this is the tick.  It is not made up for. */
#define MAX_EARLINESS MICROSECS(100)

#define NMI_STATUS_PORT   0x61
#define NMI_STATUS_ERRORS 0xc0

#define WATCH_INTERVAL MILLISECS(100)
#define GRACE_WATCHES  2

static const struct prof_nmi_device *device; /* NULL while stopped. */

/* These belong to CPU 0: to its NMI handler while it is armed. */
static struct prof_pace pace;
static bool armed;
static unsigned int shots, shots_at_last_watch;

/*
 * An NMI that nobody claims is fatal in a debug build, and a device can send
 * one more while it is being reprogrammed.  Until this has counted down, CPU 0
 * takes unexplained NMIs for such.  The countdown runs on CPU 0 itself, so it
 * cannot overtake an NMI that is pending there.
 */
static unsigned int grace;
static struct timer watch_timer;

static void expect_stray(void)
{
    write_atomic(&grace, GRACE_WATCHES);
    smp_mb();
}

static void arm(const struct prof_nmi_device *dev)
{
    s_time_t delay = max(pace.deadline - NOW(), MIN_DELAY);

    shots++;
    if ( !dev->arm(min(delay, dev->max_delay)) )
        expect_stray();
}

static void tick(const struct cpu_user_regs *regs, bool rendezvous)
{
    if ( !rendezvous )
        prof_relay_send(smp_processor_id(), NOW());

    prof_sample(regs, PROF_BY_NMI, pace.period);
}

static bool device_nmi(const struct cpu_user_regs *regs, bool rendezvous)
{
    const struct prof_nmi_device *dev = ACCESS_ONCE(device);
    s_time_t now;

    if ( !dev || !ACCESS_ONCE(armed) || !dev->fired() )
        return read_atomic(&grace);

    /* Suspend resets the device.  watch() sees to it after the resume. */
    if ( system_state != SYS_STATE_active )
        return true;

    /* This NMI or the last may have read Xen's clock while it was being set. */
    now = NOW();
    if ( pace.deadline - now > 2 * pace.period )
        pace.deadline = now;

    /* A period beyond the device's reach takes several shots. */
    if ( pace.deadline - now < min(pace.period / 8, MAX_EARLINESS) )
    {
        tick(regs, rendezvous);
        prof_pace_advance(&pace, now);
    }

    arm(dev);

    return true;
}

bool prof_nmi_timer_nmi(const struct cpu_user_regs *regs, bool rendezvous)
{
    unsigned int cpu = smp_processor_id();

    if ( !cpu )
        return device_nmi(regs, rendezvous);

    if ( !prof_relay_is_due(cpu) )
        return false;

    if ( ACCESS_ONCE(device) )
        tick(regs, rendezvous);
    prof_relay_finish(cpu);

    return true;
}

/* Fire the first shot, or another after one whose NMI was swallowed. */
static void cf_check kick(void *unused)
{
    const struct prof_nmi_device *dev = ACCESS_ONCE(device);

    ASSERT(!smp_processor_id() && !local_irq_is_enabled());

    if ( !dev )
        return;

    expect_stray();
    ACCESS_ONCE(armed) = false;
    barrier();

    pace.deadline = NOW() + min(pace.period, MILLISECS(1));
    arm(dev);

    /* If it has fired already, the next watch tries again. */
    barrier();
    ACCESS_ONCE(armed) = true;
}

static void cf_check watch(void *unused)
{
    unsigned int left = read_atomic(&grace);

    /* If the exchange fails, the grace has just been renewed. */
    if ( left )
        (void)cmpxchg(&grace, left, left - 1);

    local_irq_disable();
    if ( ACCESS_ONCE(shots) == shots_at_last_watch &&
         system_state == SYS_STATE_active )
        kick(NULL);
    shots_at_last_watch = ACCESS_ONCE(shots);
    local_irq_enable();

    if ( ACCESS_ONCE(device) || read_atomic(&grace) )
        set_timer(&watch_timer, NOW() + WATCH_INTERVAL);
}

/* Hold the grace open for as long as the device is being switched over. */
static void begin_handover(void)
{
    write_atomic(&grace, UINT_MAX);
    smp_mb();
}

static void end_handover(void)
{
    expect_stray();
    set_timer(&watch_timer, NOW() + WATCH_INTERVAL);
}

int prof_nmi_timer_start(const struct prof_nmi_device *dev, s_time_t period)
{
    int rc;

    /* Xen would take each tick for a hardware error, as where the port is
     * absent. */
    if ( inb(NMI_STATUS_PORT) & NMI_STATUS_ERRORS )
        return -ENODEV;

    begin_handover();

    rc = dev->acquire();
    if ( !rc )
    {
        pace = (struct prof_pace){ .period = period, .random = NOW() };
        armed = false;
        smp_wmb();
        ACCESS_ONCE(device) = dev;
        on_selected_cpus(cpumask_of(0), kick, NULL, 1);
    }

    end_handover();

    return rc;
}

void cf_check prof_nmi_timer_stop(void)
{
    const struct prof_nmi_device *dev = device;

    begin_handover();

    ACCESS_ONCE(device) = NULL;
    prof_synchronize();
    dev->release();

    end_handover();
}

static int __init cf_check nmi_timer_init(void)
{
    init_timer(&watch_timer, watch, NULL, 0);

    return 0;
}
__initcall(nmi_timer_init);
