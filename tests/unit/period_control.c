// SPDX-License-Identifier: GPL-2.0-or-later
/* Xen's real choice of periods, against a counter whose rate the test sets. */
#include <criterion/criterion.h>

#include "xen_shim.h"

#include "../../xen/common/profiler/period_control.c"

#define SECOND MILLISECS(1000)

struct run {
	struct prof_period_control control;
	struct prof_budget budget;
	struct prof_counter_reading now;
	uint64_t samples, weight, throttled;
};

static struct run begin(uint64_t period, s_time_t target)
{
	struct run run = {};

	prof_period_control_init(&run.control, period, target, 1, 0);
	return run;
}

/* Each NMI comes @skid late, and takes @duration. */
static void simulate(struct run *run, s_time_t time, double events_per_ns, s_time_t skid,
		     s_time_t duration)
{
	run->samples = run->throttled = 0;
	for (s_time_t end = run->now.time + time; run->now.time < end; run->samples++) {
		s_time_t wait = (run->control.deadline - run->now.count) / events_per_ns + skid;

		run->now.count = run->control.deadline + skid * events_per_ns;
		run->now.awake = run->now.time += MAX(wait, duration);
		run->weight += run->control.period;
		run->throttled += run->control.stretch > 0;
		prof_period_control_advance(&run->control, &run->budget, &run->now);
		prof_budget_spend(&run->budget, run->now.time, run->now.time + duration);
		cr_assert_gt(run->control.deadline, run->now.count);
	}
}

Test(period_control, no_period_or_rate_gets_past_the_throttle_and_no_event_is_lost)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(4);

	for (int i = 0; i < 100; i++) {
		s_time_t duration = g_rand_int_range(random, 500, 100000);
		struct run run = begin(XENOPROF2_MIN_PERIOD << g_rand_int_range(random, 0, 12),
				       i % 2 ? MICROSECS(50) : 0);
		s_time_t skid = g_rand_int_range(random, 0, 50000);

		simulate(&run, SECOND, g_rand_double_range(random, 1, 30), skid, duration);
		cr_assert_leq(run.samples, 1.2 * XENOPROF2_MAX_RATE, "case %d: %lu", i,
			      run.samples);
		cr_assert_leq(run.samples * duration, (SECOND + 2 * MAX_BURST) / 4, "case %d", i);
		cr_assert_float_eq((double)run.weight / run.now.count, 1, 0.03, "case %d", i);
	}
}

Test(period_control, the_throttle_lets_go_when_the_flood_ends)
{
	struct run run = begin(1000, 0);

	simulate(&run, SECOND, 3, 0, 1000);
	cr_assert_gt(run.throttled, run.samples * 0.9);
	simulate(&run, 5 * SECOND, 0.001, 0, 1000);
	cr_assert_eq(run.control.period, 1000);
}

Test(period_control, a_rate_is_followed_from_any_first_guess_and_through_a_change)
{
	for (uint64_t guess = XENOPROF2_MIN_PERIOD; guess < 1e8; guess *= 10) {
		struct run run = begin(guess, MILLISECS(1));

		for (int phase = 0; phase < 3; phase++) {
			double rate = phase == 1 ? 0.1 : 3;

			simulate(&run, SECOND, rate, 100, 1000);
			simulate(&run, SECOND, rate, 100, 1000);
			cr_assert_float_eq((double)run.samples, 1000, 150);
			cr_assert_eq(run.throttled, 0);
		}
	}
}
