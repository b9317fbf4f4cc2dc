// SPDX-License-Identifier: GPL-2.0-or-later
/* For ThreadSanitizer: Xen's real ring code on several threads, and the collector's on another. */
#include "../unit/xen_shim.h"
#include "../unit/drain_ring.h"

/* A build without memory ordering shows that the sanitizer would report a race. */
#ifdef WITHOUT_ORDERING
#undef write_atomic
#define write_atomic(p, value) __atomic_store_n(p, value, __ATOMIC_RELAXED)
#endif

#include "../../xen/common/profiler/ring.c"

#define RINGS 3
#define SAMPLES 200000

struct pair {
	struct prof_ring ring;
	struct xenoprof2_ring shared;
	uint64_t data[PAGE_SIZE / 8];
	uint64_t received;
	GThread *producer;
};

static void *produce(void *data)
{
	struct prof_ring *ring = data;
	struct {
		struct xenoprof2_sample sample;
		uint64_t words[4];
	} record = { .sample.record.type = XENOPROF2_RECORD_SAMPLE };

	for (uint64_t ip = 1; ip <= SAMPLES; ip++) {
		record.sample.record.size = sizeof(record.sample) + 8 * (ip % 5);
		record.sample.ip = record.sample.period = ip;
		/* Retry until the sample fits, so that the ring wraps under any schedule. */
		for (;; g_thread_yield()) {
			prof_ring_put(ring, &record.sample.record);
			if (ring->stored == ip)
				break;
		}
	}
	return NULL;
}

static void consume(void *context, const struct xenoprof2_sample *sample)
{
	struct pair *pair = context;

	g_assert(sample->ip == pair->received + 1 && sample->period == sample->ip);
	pair->received++;
}

static void drain(struct pair *pair)
{
	g_assert(drain_ring(&pair->shared, pair->ring.data, PAGE_SIZE, consume, pair));
}

int main(void)
{
	static struct pair pairs[RINGS];
	struct pair *pair, *end = pairs + RINGS;

	for (pair = pairs; pair < end; pair++) {
		pair->ring = (struct prof_ring){ .shared = &pair->shared,
						 .data = (void *)pair->data,
						 .size = PAGE_SIZE,
						 .wanted = true };
		pair->producer = g_thread_new(NULL, produce, &pair->ring);
	}

	for (int finished = 0; finished < RINGS; g_thread_yield()) {
		for (finished = 0, pair = pairs; pair < end; pair++) {
			drain(pair);
			finished += pair->received == SAMPLES;
		}
	}

	for (pair = pairs; pair < end; pair++) {
		g_thread_join(pair->producer);
		g_assert(pair->shared.taken == SAMPLES + pair->shared.lost);
	}
	return 0;
}
