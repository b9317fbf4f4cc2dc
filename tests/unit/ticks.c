// SPDX-License-Identifier: GPL-2.0-or-later
/* How ticks are spaced, and how they reach every CPU of a large host. */
#include <criterion/criterion.h>

#include "xen_shim.h"

static unsigned int nr_cpu_ids;
static bool online[NR_CPUS];
static unsigned int received[NR_CPUS], sent;

#define cpu_online(cpu) online[cpu]

static void prof_send_nmi(unsigned int cpu)
{
	received[cpu]++;
	sent++;
}

#include "../../xen/arch/x86/oprofile/nmi_relay.c"
#include "../../xen/arch/x86/oprofile/pace.h"

static bool take_tick(unsigned int cpu)
{
	bool is_due = prof_relay_is_due(cpu);

	prof_relay_finish(cpu);
	return is_due;
}

/* Children have higher numbers than their parents, so one sweep delivers all. */
static unsigned int spread_tick(s_time_t now)
{
	unsigned int most_sent = 0;

	memset(received, 0, sizeof(received));
	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++) {
		sent = 0;
		if (!cpu || take_tick(cpu))
			prof_relay_send(cpu, now);
		most_sent = MAX(most_sent, sent);
	}
	return most_sent;
}

Test(relay, each_online_cpu_gets_exactly_one_nmi)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);

	for (nr_cpu_ids = 1; nr_cpu_ids <= NR_CPUS; nr_cpu_ids++) {
		for (unsigned int cpu = 1; cpu < nr_cpu_ids; cpu++)
			online[cpu] = g_rand_int_range(random, 0, 1 + nr_cpu_ids % 4) == 0;
		spread_tick(1);
		for (unsigned int cpu = 0; cpu < NR_CPUS; cpu++)
			if (received[cpu] != online[cpu])
				cr_assert_fail("CPU %u of %u got %u", cpu, nr_cpu_ids,
					       received[cpu]);
	}
}

Test(relay, no_cpu_of_a_full_host_sends_more_than_the_fanout)
{
	nr_cpu_ids = NR_CPUS;
	memset(online, true, sizeof(online));
	cr_assert_eq(spread_tick(1), PROF_RELAY_FANOUT);
}

Test(relay, a_tick_is_claimed_once_and_sent_again_only_when_overdue)
{
	nr_cpu_ids = 2;
	online[1] = true;
	cr_assert_not(take_tick(1));

	prof_relay_send(0, MILLISECS(1));
	prof_relay_send(0, MILLISECS(2));
	cr_assert_eq(received[1], 1);
	prof_relay_send(0, MILLISECS(1000));
	cr_assert_eq(received[1], 2);

	cr_assert(take_tick(1));
	cr_assert_not(take_tick(1));
}

Test(pace, intervals_vary_but_keep_the_mean)
{
	struct prof_pace pace = { .period = MILLISECS(1) };
	s_time_t shortest = INT64_MAX, longest = 0;
	const int ticks = 100000;

	for (int i = 0; i < ticks; i++) {
		s_time_t before = pace.deadline;

		prof_pace_advance(&pace, before + MICROSECS(30));
		shortest = MIN(shortest, pace.deadline - before);
		longest = MAX(longest, pace.deadline - before);
	}
	cr_assert(shortest >= MICROSECS(750) && shortest < MICROSECS(760));
	cr_assert(longest <= MICROSECS(1250) && longest > MICROSECS(1240));

	/* The standard error of the mean is 500 us / sqrt(12 * ticks), under 0.5 us. */
	cr_assert_lt(ABS(pace.deadline / ticks - MILLISECS(1)), MICROSECS(2));
}

Test(pace, lateness_is_made_up_for_gently_and_within_bounds)
{
	struct prof_pace pace = { .period = MILLISECS(1) };
	s_time_t now = MILLISECS(5000);
	int ticks = 0;

	for (; now < MILLISECS(6000); now = pace.deadline, ticks++) {
		prof_pace_advance(&pace, now);
		cr_assert_geq(pace.deadline - now, MICROSECS(375));
	}
	cr_assert_lt(ABS(ticks - 1250), 25);
}
