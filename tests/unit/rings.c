// SPDX-License-Identifier: GPL-2.0-or-later
/* Xen's real buffers and rings, with the recorder's real reader on the other side. */
#include <criterion/criterion.h>

#include "drain_ring.h"
#include "xen_shim.h"

#include "../../xen/common/profiler/buffer.c"
#include "../../xen/common/profiler/ring.c"

struct prof_settings prof_settings = { .max_pages = MB(256) / PAGE_SIZE };

static bool is_locked = true;
static unsigned long pages_used;
static unsigned int largest_allocation = UINT32_MAX;

bool prof_is_locked(void)
{
	return is_locked;
}

void prof_begin_allocating(void)
{
	is_locked = false;
}

void prof_end_allocating(void)
{
	is_locked = true;
}

int prof_pages_alloc(struct prof_pages *pages, unsigned int nr)
{
	if (nr > largest_allocation)
		return -ENOMEM;
	*pages = (struct prof_pages){ .va = g_malloc0((size_t)nr * PAGE_SIZE), .nr = nr };
	pages_used += nr;
	return 0;
}

void prof_pages_free(struct prof_pages *pages)
{
	g_free(pages->va);
	pages_used -= pages->nr;
}

unsigned long prof_pages_used(void)
{
	return pages_used;
}

/* Checks that no step allocates more than one ring, or the control blocks. */
static struct prof_buffer *create(unsigned int nr_rings, unsigned int ring_pages, bool wanted)
{
	struct prof_buffer *buffer = prof_buffer_create(nr_rings, ring_pages, wanted);
	int result;

	do {
		unsigned long before = pages_used;

		result = prof_buffer_allocate(buffer);
		g_assert(pages_used <=
			 before + MAX(ring_pages, buffer->layout.data_offset / PAGE_SIZE));
	} while (result == -ERESTART);
	if (!result)
		return buffer;
	prof_buffer_discard(buffer);
	prof_buffer_reap();
	return NULL;
}

static void destroy(struct prof_buffer *buffer)
{
	prof_buffer_discard(buffer);
	while (prof_buffer_reap())
		continue;
}

/* Stores a sample with @extra_words more, as a later Xen may. */
static bool put(struct prof_ring *ring, uint64_t ip, unsigned int extra_words)
{
	struct {
		struct xenoprof2_sample sample;
		uint64_t extra[16];
	} record = { .sample.ip = ip };

	record.sample.record.type = XENOPROF2_RECORD_SAMPLE;
	record.sample.record.size = sizeof(record.sample) + 8 * extra_words;
	return prof_ring_put(ring, &record.sample.record);
}

struct consumer {
	uint64_t count, last_ip;
	bool in_order;
};

static void consume(void *context, const struct xenoprof2_sample *sample)
{
	struct consumer *consumer = context;

	consumer->in_order &= sample->ip > consumer->last_ip;
	consumer->last_ip = sample->ip;
	consumer->count++;
}

static void drain(struct prof_ring *ring, struct consumer *consumer)
{
	if (!drain_ring(ring->shared, ring->data, ring->size, consume, consumer))
		cr_assert_fail("the ring is corrupt");
}

Test(rings, every_sample_is_stored_in_order_or_counted_as_lost)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct prof_buffer *buffer = create(3, 1, true);
	struct prof_ring *ring = &buffer->rings[2];
	struct consumer consumer = { .in_order = true };

	for (uint64_t ip = 1; ip <= 200000; ip++) {
		put(ring, ip, g_rand_int_range(random, 0, 17));
		if (!g_rand_int_range(random, 0, 40))
			drain(ring, &consumer);
	}
	drain(ring, &consumer);

	cr_assert(consumer.in_order);
	cr_assert_gt(ring->shared->lost, 0);
	cr_assert_eq(ring->shared->taken, 200000);
	cr_assert_eq(ring->shared->stored, consumer.count);
	cr_assert_eq(ring->shared->lost, 200000 - consumer.count);
	cr_assert_eq(buffer->rings[1].shared->taken, 0);
	destroy(buffer);
}

static void *produce(void *ring)
{
	for (uint64_t ip = 1; ip <= 1000000; ip++)
		put(ring, ip, ip % 5);
	return NULL;
}

Test(rings, a_producer_and_a_consumer_can_run_at_once)
{
	struct prof_buffer *buffer = create(1, 4, true);
	struct prof_ring *ring = &buffer->rings[0];
	struct consumer consumer = { .in_order = true };
	GThread *producer = g_thread_new(NULL, produce, ring);

	while (read_atomic(&ring->shared->taken) < 1000000)
		drain(ring, &consumer);
	g_thread_join(producer);
	drain(ring, &consumer);

	cr_assert(consumer.in_order);
	cr_assert_eq(consumer.count + ring->shared->lost, 1000000);
	destroy(buffer);
}

Test(rings, the_consumer_is_woken_once_at_half_full)
{
	struct prof_buffer *buffer = create(1, 1, true);
	struct consumer consumer = {};

	for (int round = 0; round < 3; round++) {
		int wakes = 0, first = 0;

		for (int n = 1; n <= 200; n++)
			if (put(&buffer->rings[0], n, 2) && !wakes++)
				first = n;
		cr_assert_eq(wakes, 1);
		cr_assert_eq(first, PAGE_SIZE / 2 / 64);
		drain(&buffer->rings[0], &consumer);
	}
	destroy(buffer);
}

Test(rings, stacks_are_shed_while_a_quarter_is_left_for_samples)
{
	struct prof_buffer *buffer = create(1, 4, true);
	struct prof_ring *ring = &buffer->rings[0];
	unsigned int stacks = 0, bare = 0;

	for (; prof_ring_reserve_for_stack(ring, 1024); stacks++)
		prof_ring_commit(ring, 1024);
	for (; !ring->lost; bare += !ring->lost)
		put(ring, 1, 0);
	cr_assert_eq(stacks, 12);
	cr_assert_eq(bare, PAGE_SIZE / sizeof(struct xenoprof2_sample));
	destroy(buffer);
}

/* ASan checks that no value in the shared pages can redirect a write. */
Test(rings, scribbling_on_the_shared_pages_does_no_harm)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	struct prof_buffer *buffer = create(1, 1, true);
	struct prof_ring *ring = &buffer->rings[0];
	struct consumer consumer = {};

	for (int n = 0; n < 100000; n++) {
		uint64_t *words = buffer->pieces[n % 2].va;

		words[g_rand_int_range(random, 0, PAGE_SIZE / 8)] = g_rand_int(random);
		ring->shared->tail = ring->head - g_rand_int_range(random, -100, 5000);
		put(ring, n, n % 17);
		drain_ring(ring->shared, ring->data, ring->size, consume, &consumer);
	}
	cr_assert(ring->stored > 0 && ring->lost > 0);
	cr_assert_eq(ring->stored + ring->lost, 100000);
	destroy(buffer);
}

Test(rings, an_unwanted_domain_is_only_counted)
{
	struct prof_buffer *buffer = create(1, 0, false);

	cr_assert_not(put(&buffer->rings[0], 1, 0));
	cr_assert_eq(buffer->rings[0].shared->filtered, 1);
	cr_assert_eq(buffer->rings[0].shared->lost, 0);
	cr_assert_eq(pages_used, 1);
	destroy(buffer);
}

Test(buffers, the_largest_host_fits_under_the_cap)
{
	struct prof_buffer *buffers[1025];

	for (size_t i = 0; i < G_N_ELEMENTS(buffers); i++) {
		buffers[i] = create(i ? 4 : NR_CPUS, 8, true);
		cr_assert_eq(buffers[i]->layout.ring_bytes, 8 * PAGE_SIZE);
	}
	cr_assert_leq(pages_used * PAGE_SIZE, MB(256));
	for (size_t i = 0; i < G_N_ELEMENTS(buffers); i++)
		destroy(buffers[i]);
}

Test(buffers, rings_shrink_to_fit_and_then_samples_are_lost)
{
	struct prof_buffer *first, *second;

	prof_settings.max_pages = 10;
	first = create(2, 64, true);
	second = create(2, 64, true);
	cr_assert_eq(first->layout.ring_bytes, 4 * PAGE_SIZE);
	cr_assert_eq(second->layout.ring_bytes, 0);
	cr_assert_null(create(2, 64, true));

	put(&second->rings[1], 1, 0);
	cr_assert_eq(second->rings[1].shared->lost, 1);
	destroy(first);
	destroy(second);
}

Test(buffers, rings_shrink_when_the_heap_is_short)
{
	struct prof_buffer *buffer;

	largest_allocation = 5;
	buffer = create(2, 64, true);
	cr_assert_eq(buffer->layout.ring_bytes, 4 * PAGE_SIZE);
	destroy(buffer);
}
