// SPDX-License-Identifier: GPL-2.0-or-later
/* How ticks are spaced, and who sends them to whom on a large host. */
#include <criterion/criterion.h>

#include "xen_shim.h"

#include "../../xen/arch/x86/profiler/senders.h"
#include "../../xen/common/profiler/tick_schedule.h"

/* A sender runs on the first of its positions, and samples the CPU after each position. */
Test(senders, each_cpu_is_sampled_by_another_and_out_of_step_with_its_own_sending)
{
	for (unsigned int nr_cpus = 2; nr_cpus <= NR_CPUS; nr_cpus++) {
		unsigned int targets[NR_CPUS] = {};

		for (unsigned int position = 0; position < nr_cpus; position++) {
			unsigned int own = prof_sender_of(position, nr_cpus);
			unsigned int sampler = prof_sender_of((position ?: nr_cpus) - 1, nr_cpus);

			if (!targets[own]++ && own % 2 == sampler % 2)
				cr_assert_fail("sender %u of %u CPUs is in step", own, nr_cpus);
		}
		for (unsigned int i = 0; i < NR_CPUS; i++)
			if (targets[i] > PROF_MAX_TARGETS ||
			    !targets[i] != (i >= prof_nr_senders(nr_cpus)))
				cr_assert_fail("sender %u of %u CPUs has %u", i, nr_cpus,
					       targets[i]);
	}
}

Test(tick_schedule, intervals_vary_but_keep_the_mean)
{
	struct prof_tick_schedule schedule = { .period = MILLISECS(1) };
	s_time_t shortest = INT64_MAX, longest = 0;
	const int ticks = 100000;

	for (int i = 0; i < ticks; i++) {
		s_time_t before = schedule.deadline;

		prof_tick_schedule_advance(&schedule, before + MICROSECS(30));
		shortest = MIN(shortest, schedule.deadline - before);
		longest = MAX(longest, schedule.deadline - before);
	}
	cr_assert(shortest >= MICROSECS(750) && shortest < MICROSECS(760));
	cr_assert(longest <= MICROSECS(1250) && longest > MICROSECS(1240));

	/* The standard error of the mean is 500 us / sqrt(12 * ticks), under 0.5 us. */
	cr_assert_lt(ABS(schedule.deadline / ticks - MILLISECS(1)), MICROSECS(2));
}

Test(tick_schedule, a_late_tick_is_not_made_up_for_and_keeps_its_step)
{
	struct prof_tick_schedule late = { .period = MILLISECS(1) }, punctual = late;

	prof_tick_schedule_advance(&late, MILLISECS(200));
	while (punctual.deadline <= MILLISECS(200))
		prof_tick_schedule_advance(&punctual, punctual.deadline);
	for (int i = 0; i < 1000; i++) {
		cr_assert_eq(late.deadline, punctual.deadline);
		prof_tick_schedule_advance(&late, late.deadline);
		prof_tick_schedule_advance(&punctual, punctual.deadline);
	}

	prof_tick_schedule_advance(&late, INT64_MAX / 2);
	cr_assert_geq(late.deadline - INT64_MAX / 2, MICROSECS(750));
}
