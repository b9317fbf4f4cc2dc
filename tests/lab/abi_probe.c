// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs in dom0.  Makes the hypercall directly, in every state and with bad arguments, and prints
 * "NAME RESULT" for each step.  With arguments, it does one thing instead:
 *
 *     state               prints the profiler's state and pages
 *     injected            prints the number of injected failures
 *     cpus                prints the CPUs that dom0 uses over five seconds
 *     cycles              starts and stops each source 200 times
 *     frames DOMID COUNT  reads every 16th of COUNT frames, and estimates how many exist
 */
#include <errno.h>
#include <stdio.h>

#include "events/generic.h"
#include "host/claim.h"
#include "host/private.h"
#include "host/profiler.h"

static struct host *host;

#define CALL(op, ...)                                                                            \
	({                                                                                       \
		__auto_type argument = __VA_ARGS__;                                              \
		host_hypercall(host, host->profiler_hypercall, op, &argument, sizeof(argument)); \
	})

#define START(id, hz) CALL(XENOPROF2_start, (struct xenoprof2_start){ .source = id, .rate = hz })

static void show(const char *name, long result)
{
	printf("%s %ld\n", name, result);
}

static struct xenoprof2_info info(void)
{
	struct xenoprof2_info now;

	profiler_get_info(host, &now, NULL);
	return now;
}

static void while_closed(void)
{
	struct xenoprof2_peek peek;

	show("pages_at_first", info().pages_used);
	show("attach_closed", profiler_attach(host, 0, 1));
	show("start_closed", START(XENOPROF2_SOURCE_TIMER, 100));
	show("stop_closed", profiler_stop(host));
	show("close_closed", profiler_close(host));
	show("release_closed", profiler_release_buffer(host, 1));
	show("resize_closed", profiler_resize(host, 0, 1));
	show("withdraw_closed", profiler_withdraw(host, 1));
	show("frames_no_domain",
	     CALL(XENOPROF2_read_frames, (struct xenoprof2_frames){ .domid = 30000 }));
	show("frames_too_many",
	     CALL(XENOPROF2_read_frames,
		  (struct xenoprof2_frames){ .nr_frames = XENOPROF2_MAX_FRAMES + 1 }));
	show("open_unbound", profiler_open(host, 1));
	show("unknown_op", CALL(99, 0));
	show("bad_pointer",
	     host_hypercall(host, host->profiler_hypercall, XENOPROF2_open, NULL, 0));
	show("peek_no_domain", profiler_peek(host, 30000, 0, &peek));
	show("peek_no_vcpu", profiler_peek(host, 0, 999, &peek));
}

static void while_opening(void)
{
	host_claim(host, NULL);
	show("open_future", CALL(XENOPROF2_open, (struct xenoprof2_open){ .abi_version = 999 }));
	show("open_reserved",
	     CALL(XENOPROF2_open, (struct xenoprof2_open){ .abi_version = 1, .reserved[2] = 1 }));
	show("open_odd_size", profiler_open(host, 3));
	show("open_huge", profiler_open(host, 1U << 31));
	show("open", profiler_open(host, 1));
	show("open_twice", profiler_open(host, 1));
	show("attach_no_domain", profiler_attach(host, 30000, 1));
	show("attach", profiler_attach(host, 0, 1));
	show("attach_twice", profiler_attach(host, 0, 1));
	show("resize_unattached", profiler_resize(host, 30000, 1));
	show("resize_odd_size", profiler_resize(host, 0, 3));
	show("withdraw_no_buffer", profiler_withdraw(host, UINT64_MAX));
	show("start_unknown_flag",
	     CALL(XENOPROF2_start,
		  (struct xenoprof2_start){ XENOPROF2_SOURCE_TIMER, 100, .flags = 1U << 31 }));
	show("start_rate_0", START(XENOPROF2_SOURCE_TIMER, 0));
	show("start_too_fast", START(XENOPROF2_SOURCE_TIMER, XENOPROF2_MAX_RATE + 1));
	show("start_no_source", START(99, 100));
}

/* The idle domain has no buffer here, and dom0's tails are nonsense. */
static void while_sampling(void)
{
	struct mapped_buffer unattached, dom0;
	struct xenoprof2_ring *rings[2];
	uint64_t nonzero = 0, unaccounted = 0, lost[2] = {};

	profiler_map_buffer(host, 0, &unattached);
	profiler_map_buffer(host, unattached.layout.id + 1, &dom0);
	for (size_t i = 0; i < (size_t)dom0.layout.nr_frames * XENOPROF2_PAGE_SIZE; i++)
		nonzero += dom0.memory[i] != 0;
	show("nonzero_bytes", nonzero);

	rings[0] = (void *)(unattached.memory + sizeof(struct xenoprof2_header));
	rings[1] = (void *)(dom0.memory + sizeof(struct xenoprof2_header));
	show("start", START(XENOPROF2_SOURCE_NMI_TIMER, 5000));
	show("start_twice", START(XENOPROF2_SOURCE_NMI_TIMER, 5000));
	show("release_live", profiler_release_buffer(host, dom0.layout.id));
	while (info().ticks < 2000)
		for (uint32_t n = 0; n < dom0.layout.nr_rings; n++)
			rings[1][n].tail = rings[1][n].head + g_random_int_range(-8192, 8192);
	show("stop", profiler_stop(host));

	for (int b = 0; b < 2; b++) {
		for (uint32_t n = 0; n < (b ? dom0 : unattached).layout.nr_rings; n++) {
			const struct xenoprof2_ring *ring = &rings[b][n];

			unaccounted += ring->taken - ring->stored - ring->lost - ring->filtered;
			lost[b] += ring->lost;
		}
	}
	show("unaccounted", unaccounted);
	show("unattached_lost", lost[0]);
	show("dom0_lost", lost[1]);

	show("close", profiler_close(host));
	show("pages_while_mapped", info().pages_used);
	profiler_unmap_buffer(host, &unattached);
	profiler_unmap_buffer(host, &dom0);
	show("pages_at_last", info().pages_used);
}

/* Prints how often each source started and stopped.  A host without counters has none. */
static void start_and_stop_often(bool with_counters)
{
	static const struct {
		const char *name;
		uint32_t id;
	} sources[] = { { "timer", XENOPROF2_SOURCE_TIMER },
			{ "nmi-timer", XENOPROF2_SOURCE_NMI_TIMER },
			{ "counters", XENOPROF2_SOURCE_COUNTERS },
			{ "meter", XENOPROF2_SOURCE_METER } };
	struct xenoprof2_events events = { .nr_events = 1, .events[0].period = 100000 };
	struct xenoprof2_pmu pmu;

	profiler_get_pmu(host, &pmu);
	events.events[0].config = generic_config(find_generic_event("cycles"), &pmu);
	profiler_open(host, 1);
	profiler_set_events(host, &events);
	for (size_t n = 0; n < (with_counters ? 4 : 2); n++) {
		int successes = 0;

		for (int i = 0; i < 200; i++) {
			int result = START(sources[n].id, XENOPROF2_MAX_RATE);

			g_usleep(i * (with_counters ? 100 : 10));
			successes += !result && !profiler_stop(host);
		}
		show(sources[n].name, successes);
	}
	profiler_close(host);
}

static void read_frames(uint32_t domid, uint64_t count)
{
	static uint8_t page[XENOPROF2_PAGE_SIZE];
	uint64_t present = 0;

	for (uint64_t frame = 0; frame < count; frame += 16)
		present += 16 * profiler_read_frames(host, domid, &frame, 1, page);
	printf("%" PRIu64 "\n", present);
}

int main(int argc, char **argv)
{
	host = host_open(NULL);
	if (!host)
		return 1;

	if (argc > 1 && !strcmp(argv[1], "cycles")) {
		host_claim(host, NULL);
		start_and_stop_often(true);
		return 0;
	}
	if (argc > 1 && !strcmp(argv[1], "injected")) {
		printf("%u\n", info().injected_failures);
		return 0;
	}
	if (argc > 1 && !strcmp(argv[1], "cpus")) {
		xc_domaininfo_t before, after;

		xc_domain_getinfolist(host->control, 0, 1, &before);
		sleep(5);
		xc_domain_getinfolist(host->control, 0, 1, &after);
		printf("%f\n", (after.cpu_time - before.cpu_time) / 5e9);
		return 0;
	}
	if (argc > 3) {
		read_frames(atoi(argv[2]), atol(argv[3]));
		return 0;
	}
	if (argc > 1) {
		show("state", info().state);
		show("pages", info().pages_used);
		return 0;
	}
	while_closed();
	while_opening();
	while_sampling();
	start_and_stop_often(false);
	return 0;
}
