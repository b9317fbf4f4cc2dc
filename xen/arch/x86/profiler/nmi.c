/* SPDX-License-Identifier: GPL-2.0-only */

#include "nmi.h"
#include "wake.h"

/* Limits how many foreign NMIs in a row can be mistaken for late ones. */
#define MAX_EXPECTED 4

/*
 * Expected NMIs do not expire by the clock, which also runs while firmware or
 * an underlying hypervisor stalls the CPU and delays the NMI.  They expire once
 * the CPU has shown that it runs: after two heartbeats, or after three NMIs
 * that are WELL_APART.
 */
#define EXPECTED_LIFE  3
#define AGE_BY_BEAT    2
#define WELL_APART     MICROSECS(500)
#define LIFE_SHIFT     8
#define nr_expected(c) ((c) & ((1U << LIFE_SHIFT) - 1))

/*
 * The watchdog's counter starts at -2^31 or above, so overflow clears bit 31.
 */
#define WATCHDOG_SIGN (1U << 31)

#define STATUS_PORT   0x61
#define STATUS_ERRORS 0xc0
#define STATUS_ABSENT 0xff

/*
 * Heartbeats that still check STATUS_PORT after the source has stopped: for as
 * long as a late NMI can be expected, and one more.
 */
#define CHECKS_AFTER_STOP 4

enum { TICK_NONE, TICK_SENT, TICK_OVERDUE };

/*
 * There is no lock.  Other CPUs only change tick from TICK_NONE to TICK_SENT.
 * The owning CPU makes all other changes, with cmpxchg() where its own NMI
 * could interrupt.
 */
struct nmi_cpu {
    unsigned int tick;
    /*
     * Late NMIs: their number in the low bits, and their remaining life from
     * LIFE_SHIFT up.
     */
    unsigned int expected;
    s_time_t last_nmi; /* Kept up to date while late NMIs are expected. */
    bool has_error;    /* Pass the next NMI to Xen, even if it is also ours. */
} __cacheline_aligned;

static struct nmi_cpu *__read_mostly nmi_cpus; /* From init to exit. */
#define this_nmi_cpu() (&nmi_cpus[smp_processor_id()])

/* Under the session's lock. */
static bool is_in_use;
static unsigned int port_checks_left, beats_with_error;

void prof_nmi_expect(unsigned int nr)
{
    unsigned int *expected = &this_nmi_cpu()->expected, old, new;

    do
    {
        old = ACCESS_ONCE(*expected);
        new = min(nr_expected(old) + nr, MAX_EXPECTED + 0U) | EXPECTED_LIFE
                                                                  << LIFE_SHIFT;
    } while ( nr && cmpxchg(expected, old, new) != old );
}

/* If an NMI races with this, the expected NMIs only expire later. */
static void age_expected(struct nmi_cpu *cpu, unsigned int age)
{
    unsigned int old = ACCESS_ONCE(cpu->expected);

    (void)cmpxchg(&cpu->expected, old,
                  old >> LIFE_SHIFT > age ? old - (age << LIFE_SHIFT) : 0);
}

void prof_nmi_send_tick(unsigned int cpu)
{
    ASSERT(!local_irq_is_enabled() && cpu != smp_processor_id());

    /* Send one tick at a time: a second NMI would find no cause. */
    if ( read_atomic(&nmi_cpus[cpu].tick) != TICK_NONE )
        return;

    write_atomic(&nmi_cpus[cpu].tick, TICK_SENT);
    prof_send_nmi(cpu);
}

static bool watchdog_is_due(void)
{
    uint64_t count;

    if ( nmi_watchdog == NMI_NONE || !nmi_perfctr_msr )
        return false;

    /* A counter that is not implemented reads as zero. */
    rdmsrl(nmi_perfctr_msr, count);

    return count && !(count & WATCHDOG_SIGN);
}

/*
 * The slow path of an NMI in which the profiler has found @nr_ours causes of
 * its own.  Updates the expected NMIs, and returns false if Xen must handle the
 * NMI too.
 */
static bool noinline account_for_causes(struct nmi_cpu *cpu,
                                        unsigned int nr_ours)
{
    s_time_t now, gap;
    unsigned int nr_xen;

    /* On Intel, a late NMI has masked LVTPC, which the watchdog also uses. */
    if ( !nr_ours && nmi_watchdog != NMI_NONE )
        apic_write(APIC_LVTPC, APIC_DM_NMI);

    nr_xen = watchdog_is_due() + test_and_clear_bool(cpu->has_error);
    now = NOW();
    gap = now - cpu->last_nmi;
    cpu->last_nmi = now;

    if ( nr_ours + nr_xen > 1 )
        prof_nmi_expect(nr_ours + nr_xen - 1);
    else if ( nr_ours + nr_xen && gap > WELL_APART )
        age_expected(cpu, 1);
    else if ( !(nr_ours + nr_xen) )
        cpu->expected = nr_expected(cpu->expected) > 1 ? cpu->expected - 1 : 0;

    return !nr_xen;
}

bool prof_nmi(const struct cpu_user_regs *regs)
{
    struct nmi_cpu *cpu = ACCESS_ONCE(nmi_cpus);
    unsigned int nr_ours;

    if ( !cpu )
        return false;

    cpu += smp_processor_id();
    nr_ours = prof_counters_interrupt(regs);

    if ( read_atomic(&cpu->tick) != TICK_NONE )
    {
        /* Clear the tick last, so slow samples cannot keep a CPU in NMIs. */
        prof_nmi_timer_tick(regs);
        write_atomic(&cpu->tick, TICK_NONE);
        nr_ours++;
    }

    if ( cpu->expected || cpu->has_error || nr_ours > 1 ||
         (nr_ours && watchdog_is_due()) )
        return account_for_causes(cpu, nr_ours);

    return nr_ours;
}

static bool status_shows_error(void)
{
    uint8_t status = inb(STATUS_PORT);

    return status != STATUS_ABSENT && (status & STATUS_ERRORS);
}

/*
 * Reading STATUS_PORT can cost an SMI, so samples do not read it.  If a
 * hardware error's NMI merged with a sample's, the error stays latched in the
 * port, and this function raises a new NMI for it.  The error must show at two
 * heartbeats, since at the first its own NMI may still be pending.
 */
static void cf_check check_status_port(void *unused)
{
    if ( !status_shows_error() )
        beats_with_error = 0;
    else if ( ++beats_with_error == 2 )
    {
        ACCESS_ONCE(this_nmi_cpu()->has_error) = true;
        prof_send_nmi(smp_processor_id());
    }
}

void prof_nmi_set_in_use(bool in_use)
{
    ASSERT(prof_is_locked());

    /* Raise no NMI for an error that was latched before sampling began. */
    if ( in_use && !port_checks_left )
        beats_with_error = status_shows_error() ? 2 : 0;
    if ( in_use )
        port_checks_left = CHECKS_AFTER_STOP;

    is_in_use = in_use;
}

/*
 * A tick that stays unanswered for two heartbeats lost its NMI to another
 * handler, such as live patching's.  The NMI cannot still be pending: its
 * sender had interrupts off while sending, and has answered an IPI since.
 */
static void cf_check age_cpu(void *unused)
{
    struct nmi_cpu *cpu = this_nmi_cpu();

    age_expected(cpu, AGE_BY_BEAT);
    if ( cmpxchg(&cpu->tick, TICK_OVERDUE, TICK_NONE) == TICK_SENT )
        (void)cmpxchg(&cpu->tick, TICK_SENT, TICK_OVERDUE);
}

bool prof_arch_watch(void)
{
    bool is_nmi_expected = false;
    unsigned int cpu;

    ASSERT(prof_is_locked());

    for_each_online_cpu ( cpu )
        is_nmi_expected |= read_atomic(&nmi_cpus[cpu].expected) ||
                           read_atomic(&nmi_cpus[cpu].tick);

    if ( is_nmi_expected )
        on_each_cpu(age_cpu, NULL, 1);

    /* Only CPU 0 gets the platform's NMIs. */
    if ( port_checks_left )
    {
        on_selected_cpus(cpumask_of(0), check_status_port, NULL, 1);
        port_checks_left -= !is_in_use;
    }

    return is_nmi_expected || port_checks_left;
}

void prof_arch_describe(struct xenoprof2_info *info)
{
    info->stubs_start = XEN_VIRT_END - (unsigned long)NR_CPUS * PAGE_SIZE;
    info->stubs_end = XEN_VIRT_END;
}

int prof_arch_init(void)
{
    struct nmi_cpu *cpus = xzalloc_array(struct nmi_cpu, nr_cpu_ids);

    smp_wmb(); /* An NMI may use the array at once. */
    ACCESS_ONCE(nmi_cpus) = cpus;

    return cpus ? 0 : -ENOMEM;
}

void prof_arch_exit(void)
{
    struct nmi_cpu *cpus = nmi_cpus;

    ACCESS_ONCE(nmi_cpus) = NULL;
    prof_synchronize();
    xfree(cpus);
}
