// SPDX-License-Identifier: GPL-2.0-or-later
/* The vCPUs' times from Xen's readings and trace records, and the guests that back ends serve. */
#include <criterion/criterion.h>

#include "backend/sched_replay.h"
#include "backend/vcpu_split.h"
#include "host/trace_records.h"
#include "recorder/serving.h"
#include "util/encode.h"

#define MS 1000000ULL

static uint64_t sum_of(const uint64_t *values, size_t count)
{
	return count ? values[count - 1] + sum_of(values, count - 1) : 0;
}

Test(runstates, whatever_the_scans_saw_a_split_loses_no_time)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int round = 0; round < 5000; round++) {
		struct xenoprof2_vcpu reading = { .flags = g_rand_int_range(random, 0, 8) };
		struct vcpu_step step = { .reading = &reading, .has_cap = g_rand_boolean(random) };
		uint64_t states[NR_VCPU_STATES];

		for (size_t i = 0; i < XENOPROF2_NR_SEEN; i++)
			reading.seen_us[i] = g_rand_boolean(random) ? g_rand_int(random) : 0;
		for (size_t i = 0; i < NR_RUNSTATES; i++)
			step.ns[i] = (uint64_t)g_rand_int(random)
				     << g_rand_int_range(random, 0, 20);
		split_vcpu_step(&step, states);
		cr_assert_eq(sum_of(states, NR_VCPU_STATES), sum_of(step.ns, NR_RUNSTATES));
		for (size_t i = 0; i < NR_VCPU_STATES; i++)
			cr_assert_leq(states[i], sum_of(step.ns, NR_RUNSTATES));
		cr_assert(step.has_cap || !states[VCPU_CAPPED]);
	}
}

static uint64_t capped_of(struct xenoprof2_vcpu reading, bool was_stopped)
{
	uint64_t states[NR_VCPU_STATES];

	split_vcpu_step(
		&(struct vcpu_step){ { [RUNSTATE_OFFLINE] = 900 }, &reading, was_stopped, true },
		states);
	return states[VCPU_CAPPED];
}

Test(runstates, offline_time_counts_as_capped_only_if_no_pause_explains_it)
{
	cr_assert_eq(capped_of((struct xenoprof2_vcpu){}, false), 900);
	cr_assert_eq(capped_of((struct xenoprof2_vcpu){}, true), 0);
	cr_assert_eq(capped_of((struct xenoprof2_vcpu){ .flags = XENOPROF2_VCPU_STOPPED }, false),
		     0);
	cr_assert_eq(
		capped_of((struct xenoprof2_vcpu){ .seen_us = { [XENOPROF2_SEEN_HELD] = 1,
								[XENOPROF2_SEEN_STOPPED] = 2 } },
			  true),
		300);
}

Test(runstates, a_new_domain_has_no_more_time_than_has_passed)
{
	struct vcpu_step built = { { 30, 10, 20, 5000 } }, late = { { 300, 100, 0, 5000 } };

	shorten_vcpu_step(&built, 100);
	shorten_vcpu_step(&late, 100);
	cr_assert_arr_eq(built.ns, ((uint64_t[]){ 30, 10, 20, 40 }), sizeof(built.ns));
	cr_assert_arr_eq(late.ns, ((uint64_t[]){ 75, 25, 0, 0 }), sizeof(late.ns));
}

/* The TSC runs at 2 GHz, and is far from the clock. */
static void change(struct sched_replay *replay, uint32_t cpu, uint64_t ms, uint32_t domid,
		   enum runstate left, enum runstate entered)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();

	put_uint(bytes, 0x90000000 | TRACE_RUNSTATE | left << 8 | entered << 4, 4);
	put_uint(bytes, 2 * (ms + 777000) * MS, 8);
	put_uint(bytes, domid << 16, 4);
	sched_replay_add_records(replay, cpu, cursor_over(bytes->data, bytes->len));
}

Test(runstates, a_trace_tells_times_holders_and_delays_whichever_cpu_is_read_first)
{
	struct sched_replay *replay = sched_replay_create(2000);
	uint32_t delays[NR_DELAY_BUCKETS];
	struct xenoprof2_vcpu web;
	bool is_offline;

	sched_replay_add_vcpu(replay, 1, RUNSTATE_BLOCKED, 0, 0);
	sched_replay_add_vcpu(replay, 2, RUNSTATE_RUNNING, 0, 0);
	change(replay, 0, 30, 2, RUNSTATE_RUNNING, RUNSTATE_BLOCKED);
	change(replay, 0, 30, 3, RUNSTATE_WAITING, RUNSTATE_RUNNING);
	change(replay, 0, 35, 1, RUNSTATE_WAITING, RUNSTATE_RUNNING);
	change(replay, 0, 100, 1, RUNSTATE_RUNNING, RUNSTATE_OFFLINE);
	change(replay, 1, 10, 1, RUNSTATE_BLOCKED, RUNSTATE_WAITING);

	/* The last change came while the buffers were read, and is left for the next round. */
	sched_replay_advance(replay, 99 * MS, 100 * MS);
	cr_assert(sched_replay_read(replay, 1, 0, 99 * MS, &web, &is_offline) && !is_offline);
	cr_assert_arr_eq(web.time, ((uint64_t[]){ 64 * MS, 25 * MS, 10 * MS, 0 }),
			 sizeof(web.time));
	cr_assert(web.behind[0].domid == 3 && web.behind[0].us == 5000);
	cr_assert(web.behind[1].domid == 2 && web.behind[1].us == 20000 && !web.behind[2].us);
	sched_replay_take_delays(replay, 1, delays);
	cr_assert(delays[delay_bucket_of(25000)] == 1 &&
		  delay_bucket_start_us(delay_bucket_of(25000)) == 16384);

	sched_replay_advance(replay, 200 * MS, 200 * MS);
	cr_assert(sched_replay_read(replay, 1, 0, 200 * MS, &web, &is_offline) && is_offline);
	cr_assert(sum_of(web.time, NR_RUNSTATES) == 200 * MS && !web.behind[0].us);
	cr_assert_float_eq((double)web.time[RUNSTATE_OFFLINE], 100 * MS, MS / 5);
	cr_assert(!sched_replay_read(replay, 1, 1, 200 * MS, &web, &is_offline));

	/* After a pause, the time to get back onto an idle CPU does not count as waiting. */
	change(replay, 0, 201, IDLE_DOMID, RUNSTATE_WAITING, RUNSTATE_RUNNING);
	change(replay, 1, 210, 1, RUNSTATE_OFFLINE, RUNSTATE_WAITING);
	change(replay, 0, 220, 1, RUNSTATE_WAITING, RUNSTATE_RUNNING);
	sched_replay_advance(replay, 300 * MS, 300 * MS);
	sched_replay_read(replay, 1, 0, 300 * MS, &web, &is_offline);
	cr_assert(web.time[RUNSTATE_WAITING] == 25 * MS && !web.behind[0].us);

	cr_assert(!sched_replay_has_losses(replay));
	sched_replay_add_records(replay, 0, cursor_over(&(uint32_t){ TRACE_LOST }, 4));
	cr_assert(sched_replay_has_losses(replay));
	sched_replay_destroy(replay);
}

Test(runstates, a_driver_domain_can_blame_only_its_own_clients)
{
	struct domain domains[] = {
		{ .domid = 0 }, { .domid = 1 }, { .domid = 2 }, { .domid = 3 }
	};
	struct host_domain own = { domains }, driver = { domains + 1 };
	struct host_domain client = { domains + 2, .devices = devices_create() };
	struct host_domain stranger = { domains + 3, .devices = devices_create() };
	g_autoptr(GHashTable) by_domid = g_hash_table_new(NULL, NULL),
			      by_helper = g_hash_table_new(NULL, NULL);
	const struct domain_table all = { &(struct platform){}, .by_domid = by_domid,
					  .by_helper = by_helper };

	g_hash_table_insert(by_domid, GUINT_TO_POINTER(2), &client);
	g_hash_table_insert(by_domid, GUINT_TO_POINTER(3), &stranger);
	g_hash_table_insert(by_helper, GUINT_TO_POINTER(70), &stranger);
	g_array_append_vals(client.devices->backends, &(uint32_t){ 1 }, 1);
	g_array_append_vals(stranger.devices->helpers, &(struct helper){ 70, SERVICE_DEVICE_MODEL },
			    1);

	cr_assert_eq(find_served(&all, &driver, 5, XENOPROF2_SERVES_DISK | 2).guest, &client);
	cr_assert_null(find_served(&all, &driver, 5, XENOPROF2_SERVES_DISK | 3).guest);
	cr_assert_null(find_served(&all, &driver, 5, XENOPROF2_SERVES_DISK | 9).guest);
	cr_assert_null(find_served(&all, &driver, 5, 77 << 16 | 2).guest);

	/*
	 * A helper is a process of our own domain, and an interrupt during its run is not its work.
	 */
	cr_assert_eq(find_served(&all, &own, 70, 0).guest, &stranger);
	cr_assert_null(find_served(&all, &driver, 70, 0).guest);
	cr_assert_null(find_served(&all, &own, 70, XENOPROF2_SERVES_NOBODY).guest);
	devices_unref(client.devices);
	devices_unref(stranger.devices);
}
