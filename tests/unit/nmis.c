// SPDX-License-Identifier: GPL-2.0-or-later
/* Xen's real code that claims NMIs, on a CPU whose NMIs arrive late or merge into one. */
#include <criterion/criterion.h>

#include "xen_shim.h"

enum { NMI_NONE, NMI_LOCAL_APIC };

static const unsigned int nr_cpu_ids = 2, nmi_watchdog = NMI_LOCAL_APIC, nmi_perfctr_msr = 1;
static unsigned int this_cpu, overflows, port_reads;
static unsigned int pending_nmis; /* Raised, but not yet delivered. */
static bool watchdog_has_overflowed;
static uint8_t port_value;
static s_time_t clock_ns;

#define XEN_VIRT_END 0
#define NOW() clock_ns
#define smp_processor_id() this_cpu
#define for_each_online_cpu(cpu) for (cpu = 0; cpu < 1; cpu++)
#define local_irq_is_enabled() false
#define on_each_cpu(function, data, wait) function(data)
#define on_selected_cpus(mask, function, data, wait) function(data)
#define prof_send_nmi(cpu) (pending_nmis++)
#define inb(port) (port_reads++, port_value)
#define rdmsrl(msr, count) ((count) = watchdog_has_overflowed ? 1000 : -1000)
#define apic_write(entry, value) ((void)0)

/* Renamed, since another test in this program defines prof_is_locked(). */
#define prof_is_locked nmis_is_locked

#include "../../xen/arch/x86/profiler/nmi.c"

bool prof_is_locked(void)
{
	return true;
}

void prof_synchronize(void)
{
}

void prof_nmi_timer_tick(const struct cpu_user_regs *regs)
{
}

unsigned int prof_counters_interrupt(const struct cpu_user_regs *regs)
{
	return xchg(&overflows, 0);
}

static void send_tick(void)
{
	this_cpu = 1;
	prof_nmi_send_tick(0);
	this_cpu = 0;
}

/* Handles an NMI as do_nmi() does.  Returns whether Xen is left with an unknown NMI. */
static bool take_nmi(void)
{
	return !prof_nmi(NULL) && !xchg(&watchdog_has_overflowed, false) && !xchg(&port_value, 0);
}

static void begin(void)
{
	cr_assert_eq(prof_arch_init(), 0);
	prof_nmi_set_in_use(true);
	port_reads = 0;
}

TestSuite(nmis, .init = begin, .fini = prof_arch_exit);

Test(nmis, none_of_ours_is_ever_left_unexplained)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(5);

	for (int round = 0; round < 100000; round++) {
		unsigned int causes = g_rand_int_range(random, 1, 16);

		if (causes & 1)
			send_tick();
		watchdog_has_overflowed = causes & 2;
		overflows = !!(causes & 4) + !!(causes & 8);
		pending_nmis += watchdog_has_overflowed + overflows;

		/* The CPU may stall for any time between two NMIs. */
		while (pending_nmis) {
			pending_nmis -= g_rand_int_range(random, 1, pending_nmis + 1);
			clock_ns += g_rand_boolean(random) ? 1000 : MILLISECS(5000);
			if (take_nmi() || watchdog_has_overflowed)
				cr_assert_fail("round %d, with causes %u", round, causes);
		}
		if (!g_rand_int_range(random, 0, 20))
			prof_arch_watch();
	}
}

Test(nmis, a_late_nmi_is_expected_for_two_heartbeats_or_three_samples)
{
	prof_nmi_expect(4);
	prof_arch_watch();
	cr_assert_not(take_nmi());
	prof_arch_watch();
	cr_assert(take_nmi());

	prof_nmi_expect(4);
	for (int i = 0; i < 3; i++) {
		clock_ns += MILLISECS(1);
		overflows = 1;
		cr_assert_not(take_nmi());
	}
	cr_assert(take_nmi());
}

Test(nmis, a_tick_is_claimed_once_and_sent_again_only_when_it_was_swallowed)
{
	send_tick();
	send_tick();
	prof_arch_watch();
	send_tick();
	cr_assert_eq(pending_nmis, 1);

	prof_arch_watch();
	cr_assert(take_nmi());
	send_tick();
	cr_assert_eq(pending_nmis, 2);
	cr_assert_not(take_nmi());
	cr_assert(take_nmi());
}

Test(nmis, an_error_behind_a_sample_reaches_xen_and_the_sample_reads_no_port)
{
	port_value = 0x80;
	send_tick();
	cr_assert(prof_nmi(NULL));
	cr_assert_eq(port_reads, 0);

	/* The error reaches Xen even if its new NMI also merges with a sample's. */
	prof_arch_watch();
	prof_arch_watch();
	cr_assert_eq(pending_nmis, 2);
	send_tick();
	cr_assert_not(take_nmi());
	cr_assert_eq(port_value, 0);
}

Test(nmis, a_port_that_is_absent_shows_no_error_and_the_watch_ends)
{
	int beats = 0;

	port_value = 0xff;
	prof_nmi_set_in_use(false);
	while (prof_arch_watch())
		cr_assert_lt(++beats, 10);
	cr_assert_eq(pending_nmis, 0);
}
