// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs in dom0, on the lab's model of the counters, whose registers it reads
 * behind Xen's back.
 *
 *     pmu_probe registers    prints those of every CPU
 *     pmu_probe cycle        starts and stops 200 times, and tries bad events
 *     pmu_probe hang         makes this CPU take no more interrupts
 */
#include <cpuid.h>
#include <stdio.h>

#include "events/generic.h"
#include "host/claim.h"
#include "host/profiler.h"

#define LEAF_PEEK 0x8fff0000
#define LEAF_DEAFEN 0x8fff0001
#define NO_SUCH_MSR UINT64_MAX

static uint64_t ask_model(uint32_t leaf, uint32_t cpu, uint32_t msr)
{
	uint32_t high;

	asm volatile("cpuid" : "+a"(leaf), "+b"(cpu), "+c"(msr), "=d"(high));
	return (uint64_t)high << 32 | leaf;
}

static void print_registers(void)
{
	static const struct {
		uint32_t first, count;
	} ranges[] = { { 0xc1, 8 },  { 0x186, 8 },	{ 0x309, 3 },	    { 0x38d, 3 },
		       { 0x834, 1 }, { 0xc0010000, 8 }, { 0xc0010200, 12 }, { 0xc0000300, 2 } };

	for (uint32_t cpu = 0; cpu < 2; cpu++) {
		for (size_t i = 0; i < G_N_ELEMENTS(ranges); i++) {
			for (uint32_t n = 0; n < ranges[i].count; n++) {
				uint64_t value = ask_model(LEAF_PEEK, cpu, ranges[i].first + n);

				if (value != NO_SUCH_MSR)
					printf("%u %x %" PRIx64 "\n", cpu, ranges[i].first + n,
					       value);
			}
		}
	}
}

static int start(struct host *host, uint32_t source, uint32_t nr_events,
		 struct xenoprof2_event event)
{
	struct xenoprof2_events events = { .nr_events = nr_events };

	for (size_t i = 0; i < XENOPROF2_MAX_EVENTS; i++)
		events.events[i] = event;
	return profiler_set_events(host, &events) ?:
						    profiler_start(host,
								   &(struct xenoprof2_start){ .source = source, .rate = 1 });
}

static void cycle(struct host *host)
{
	const uint32_t counters = XENOPROF2_SOURCE_COUNTERS;
	struct xenoprof2_event event = {};
	struct xenoprof2_info info;
	struct xenoprof2_pmu pmu;
	int failures = !host_claim(host, NULL) || profiler_open(host, 1);

	profiler_get_pmu(host, &pmu);
	event.config = generic_config(find_generic_event("cycles"), &pmu);
	for (int i = 0; i < 200; i++) {
		event.period = XENOPROF2_MIN_PERIOD << i % 10;
		failures += start(host, i % 7 ? counters : XENOPROF2_SOURCE_METER, 1 + i % 2,
				  event) != 0;
		g_usleep(i * 10);
		failures += profiler_stop(host) != 0;
	}
	profiler_get_info(host, &info, NULL);
	printf("failures %d\nsamples %" PRIu64 "\n", failures, info.ticks);

	printf("no_events %d\n", start(host, counters, 0, event));
	printf("too_many %d\n", start(host, counters, 10, event));
	printf("beyond_the_abi %d\n", start(host, counters, XENOPROF2_MAX_EVENTS + 1, event));
	event.period = XENOPROF2_MIN_PERIOD - 1;
	printf("tiny_period %d\n", start(host, counters, 1, event));
	event.period = XENOPROF2_MAX_PERIOD;
	event.config |= 1 << 19; /* Intel's pin control. */
	printf("forbidden_bit %d\n", start(host, counters, 1, event));
	profiler_close(host);
}

int main(int argc, char **argv)
{
	g_autoptr(Host) host = host_open(NULL);

	if (!host || argc != 2)
		return 1;
	if (!strcmp(argv[1], "registers")) {
		print_registers();
	} else if (!strcmp(argv[1], "cycle")) {
		cycle(host);
	} else {
		ask_model(LEAF_DEAFEN, 0, 0);
		for (;;)
			continue;
	}
	return 0;
}
