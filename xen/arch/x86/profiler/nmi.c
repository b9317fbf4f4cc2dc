/* SPDX-License-Identifier: GPL-2.0-only */

#include "nmi.h"
#include "wake.h"

/* No more foreign NMIs than this can be mistaken for late ones, in a row. */
#define MAX_CREDITS 4

/*
 * Credits do not expire by the clock, which also runs while firmware or a
 * hypervisor below holds the CPU, and the NMI with it.  They age when the CPU
 * shows that it runs: in two heartbeats, or in three NMIs that are well apart.
 */
#define CREDIT_LIFE   3
#define AGE_BY_BEAT   2
#define WELL_APART    MICROSECS(500)
#define LIFE_SHIFT    8
#define nr_credits(c) ((c) & ((1U << LIFE_SHIFT) - 1))

/* The watchdog's counter is loaded with no less than -2^31. */
#define WATCHDOG_SIGN (1U << 31)

#define STATUS_PORT   0x61
#define STATUS_ERRORS 0xc0
#define STATUS_ABSENT 0xff

/* After the source has stopped: for as long as credits last, and one more. */
#define LAST_LOOKS 4

enum { TICK_NONE, TICK_SENT, TICK_OVERDUE };

/*
 * No lock.  Another CPU only ever turns TICK_NONE into TICK_SENT.  All else is
 * done by this one, and by cmpxchg() where its NMI could come in between.
 */
struct nmi_cpu {
    unsigned int tick;
    unsigned int credits; /* Their number, and above that their life. */
    s_time_t last_nmi;    /* While there are credits. */
    bool has_error;       /* The next NMI is Xen's, whatever else it is. */
} __cacheline_aligned;

static struct nmi_cpu *__read_mostly nmi_cpus; /* From init to exit. */
#define this_nmi_cpu() (&nmi_cpus[smp_processor_id()])

/* Under the session's lock. */
static bool is_in_use;
static unsigned int looks_left, beats_with_error;

void prof_nmi_expect(unsigned int nr)
{
    unsigned int *credits = &this_nmi_cpu()->credits, old, new;

    do
    {
        old = ACCESS_ONCE(*credits);
        new = min(nr_credits(old) + nr, MAX_CREDITS + 0U) | CREDIT_LIFE
                                                                << LIFE_SHIFT;
    } while ( nr && cmpxchg(credits, old, new) != old );
}

/* If an NMI changes them meanwhile, they only live longer. */
static void age_credits(struct nmi_cpu *cpu, unsigned int age)
{
    unsigned int old = ACCESS_ONCE(cpu->credits);

    (void)cmpxchg(&cpu->credits, old,
                  old >> LIFE_SHIFT > age ? old - (age << LIFE_SHIFT) : 0);
}

void prof_nmi_send_tick(unsigned int cpu)
{
    ASSERT(!local_irq_is_enabled() && cpu != smp_processor_id());

    /* One at a time: a second NMI would find nothing to explain it. */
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

/* The rare part of an NMI, with @ours causes of the profiler's found so far. */
static bool noinline settle(struct nmi_cpu *cpu, unsigned int ours)
{
    s_time_t now, gap;
    unsigned int xens;

    /* On Intel, a late NMI has masked the entry that the watchdog shares. */
    if ( !ours && nmi_watchdog != NMI_NONE )
        apic_write(APIC_LVTPC, APIC_DM_NMI);

    xens = watchdog_is_due() + test_and_clear_bool(cpu->has_error);
    now = NOW();
    gap = now - cpu->last_nmi;
    cpu->last_nmi = now;

    if ( ours + xens > 1 )
        prof_nmi_expect(ours + xens - 1);
    else if ( ours + xens && gap > WELL_APART )
        age_credits(cpu, 1);
    else if ( !(ours + xens) )
        cpu->credits = nr_credits(cpu->credits) > 1 ? cpu->credits - 1 : 0;

    return !xens;
}

bool prof_nmi(const struct cpu_user_regs *regs)
{
    struct nmi_cpu *cpu = ACCESS_ONCE(nmi_cpus);
    unsigned int ours;

    if ( !cpu )
        return false;

    cpu += smp_processor_id();
    ours = prof_counters_nmi(regs);

    if ( read_atomic(&cpu->tick) != TICK_NONE )
    {
        /* In this order, so that slow samples cannot keep a CPU in NMIs. */
        prof_nmi_timer_tick(regs);
        write_atomic(&cpu->tick, TICK_NONE);
        ours++;
    }

    if ( cpu->credits || cpu->has_error || ours > 1 ||
         (ours && watchdog_is_due()) )
        return settle(cpu, ours);

    return ours;
}

static bool status_shows_error(void)
{
    uint8_t status = inb(STATUS_PORT);

    return status != STATUS_ABSENT && (status & STATUS_ERRORS);
}

/*
 * To read the port can cost an SMI, so a sample does not.  An error whose NMI
 * arrived as one with a sample's stays there, and gets another.  It must show
 * twice, or its own NMI may be on its way.
 */
static void cf_check look_for_error(void *unused)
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

    /* What showed before there were samples is not theirs to report. */
    if ( in_use && !looks_left )
        beats_with_error = status_shows_error() ? 2 : 0;
    if ( in_use )
        looks_left = LAST_LOOKS;

    is_in_use = in_use;
}

/*
 * A tick that lasts two heartbeats was swallowed, as by a live patch.  It
 * cannot be on its way: its sender had interrupts off, and has answered since.
 */
static void cf_check age_cpu(void *unused)
{
    struct nmi_cpu *cpu = this_nmi_cpu();

    age_credits(cpu, AGE_BY_BEAT);
    if ( cmpxchg(&cpu->tick, TICK_OVERDUE, TICK_NONE) == TICK_SENT )
        (void)cmpxchg(&cpu->tick, TICK_SENT, TICK_OVERDUE);
}

bool prof_arch_watch(void)
{
    bool is_owed = false;
    unsigned int cpu;

    ASSERT(prof_is_locked());

    for_each_online_cpu ( cpu )
        is_owed |= read_atomic(&nmi_cpus[cpu].credits) ||
                   read_atomic(&nmi_cpus[cpu].tick);

    if ( is_owed )
        on_each_cpu(age_cpu, NULL, 1);

    /* Only CPU 0 gets the platform's NMIs. */
    if ( looks_left )
    {
        on_selected_cpus(cpumask_of(0), look_for_error, NULL, 1);
        looks_left -= !is_in_use;
    }

    return is_owed || looks_left;
}

void prof_arch_describe(struct xenoprof2_info *info)
{
    info->stubs_start = XEN_VIRT_END - (unsigned long)NR_CPUS * PAGE_SIZE;
    info->stubs_end = XEN_VIRT_END;
}

int prof_arch_init(void)
{
    struct nmi_cpu *cpus = xzalloc_array(struct nmi_cpu, nr_cpu_ids);

    smp_wmb(); /* An NMI may use them at once. */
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
