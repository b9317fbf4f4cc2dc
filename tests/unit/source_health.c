// SPDX-License-Identifier: GPL-2.0-or-later
/* Xen's real check of whether a source keeps to its rate. */
#include <criterion/criterion.h>

#include "xen_shim.h"

static const unsigned int nr_cpu_ids = 2;
static s_time_t clock_ns;

#define NOW() clock_ns
#define smp_processor_id() 0
#define cpu_online(cpu) true
#define for_each_online_cpu(cpu) for (cpu = 0; cpu < nr_cpu_ids; cpu++)

/* Renamed, since another test in this program defines prof_is_locked(). */
#define prof_is_locked health_is_locked

#include "../../xen/common/profiler/health.c"

struct prof_cpu *prof_cpus = (struct prof_cpu[2]){};

bool prof_is_locked(void)
{
	return true;
}

/* CPU 0 gets all its samples at 1 kHz, and CPU 1 gets @samples per heartbeat. */
static unsigned int starved_after(unsigned int beats, unsigned int samples)
{
	struct xenoprof2_info info = {};

	while (beats--) {
		clock_ns += MILLISECS(250);
		prof_cpus[0].taken += 250;
		prof_cpus[1].taken += samples;
		prof_health_check();
	}
	prof_health_describe(&info);
	return info.starved_cpus;
}

TestSuite(source_health, .fini = prof_health_stop);

Test(source_health, one_cpu_far_below_the_rate_is_found_in_two_seconds)
{
	prof_health_start(MILLISECS(1));
	cr_assert_eq(starved_after(400, 250), 0);
	cr_assert_eq(starved_after(400, 40), 0);
	cr_assert_eq(starved_after(6, 20), 0);
	cr_assert_eq(starved_after(2, 20), 1);
}

Test(source_health, a_stall_of_the_host_and_a_rate_beyond_it_are_no_failure)
{
	prof_health_start(MICROSECS(50));
	clock_ns += MILLISECS(60000);
	for (int i = 0; i < 40; i++)
		cr_assert_eq(starved_after(1, 250), 0);
}

Test(source_health, counters_owe_nothing_for_sleep)
{
	struct prof_meter meter = {};

	prof_cpus[1].meter = &meter;
	prof_health_start(MILLISECS(1));
	cr_assert_eq(starved_after(400, 0), 0);
	for (int i = 0; i < 4; i++) {
		meter.awake += MILLISECS(500);
		cr_assert_eq(starved_after(2, 0), i == 3);
	}
}
