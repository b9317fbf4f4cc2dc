// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs in dom0.  Spins with its stack on a page of its own, and then on a page
 * that is mapped here but is Xen's, and prints how much of each Xen copied.
 */
#include <stdio.h>

#include "host/claim.h"
#include "host/profiler.h"
#include "../unit/drain_ring.h"

struct tally {
	uint64_t sp, samples, bytes;
};

static void count(void *context, const struct xenoprof2_sample *sample)
{
	const uint8_t *next = (const uint8_t *)(sample + 1),
		      *end = (const uint8_t *)sample + sample->record.size;
	struct tally *tally = context;

	for (; next < end; next += ((const struct xenoprof2_record *)next)->size) {
		const struct xenoprof2_memory_part *part = (const void *)next;

		if (part->record.type == XENOPROF2_PART_MEMORY && part->address == tally->sp) {
			tally->samples++;
			tally->bytes += part->record.size - sizeof(*part);
		}
	}
}

static void try_stack(const struct mapped_buffer *buffer, const char *name, const void *page)
{
	struct tally tally = { .sp = (uintptr_t)page };

	for (int round = 0; round < 10000 && tally.samples < 100; round++) {
		uint64_t turns = 1000000;

		asm volatile("xchg %1, %%rsp; 1: dec %0; jnz 1b; xchg %1, %%rsp"
			     : "+c"(turns)
			     : "D"(page)
			     : "cc");
		for (uint32_t n = 0; n < buffer->layout.nr_rings; n++)
			drain_ring(buffer_ring(buffer, n), buffer_data(buffer, n),
				   buffer->layout.ring_bytes, count, &tally);
	}
	printf("%s %lu %lu\n", name, tally.samples, tally.bytes);
}

int main(void)
{
	static uint8_t own[2 * XENOPROF2_PAGE_SIZE] __attribute__((aligned(8)));
	struct host *host = host_open(NULL);
	struct mapped_buffer unattached, buffer;

	memset(own, 1, sizeof(own));
	if (!host || !host_claim(host, NULL) || profiler_open(host, 0) ||
	    profiler_attach(host, 0, 64) || profiler_map_buffer(host, 0, &unattached) ||
	    profiler_map_buffer(host, unattached.layout.id + 1, &buffer) ||
	    profiler_set_stacks(host, (struct xenoprof2_stacks){ true, 0, 512, 0 }) ||
	    profiler_start(host, &(struct xenoprof2_start){ .source = XENOPROF2_SOURCE_NMI_TIMER,
							    .rate = 5000 }))
		return 1;
	try_stack(&buffer, "own", own);
	try_stack(&buffer, "foreign", buffer.memory);
	return !!profiler_close(host);
}
