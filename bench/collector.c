// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Xen's ring code fills the rings of 1,024 domains, and the collector's code takes the
 * samples to a file.  The time is the CPU's, of all threads, less that of the filling.
 */
#include <err.h>
#include <stdio.h>

#include "../tests/unit/xen_shim.h"
#include "population.h"
#include "record/ring_reader.h"
#include "record/stacks.h"

#include "../xen/common/profiler/ring.c"

#define DOMAINS 1024
#define VCPUS 4
#define RING_BYTES (32 << 10)
#define SAMPLES_A_DRAIN 250
#define DRAINS 100
#define PERIOD_NS 1003009

struct feed {
	struct stream *stream;
	struct domain *domain;
	uint64_t stored;
	struct prof_ring rings[VCPUS];
};

static struct feed feeds[DOMAINS];

static double seconds(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

/* Not getrusage(), which starts out with the peak of our parent. */
static long peak_kib(void)
{
	g_autofree char *status = NULL;

	if (!g_file_get_contents("/proc/self/status", &status, NULL, NULL))
		errx(1, "/proc is not mounted");
	return atol(strstr(status, "VmHWM:") + strlen("VmHWM:"));
}

static void fill(struct population *population, unsigned int index, unsigned int drain)
{
	for (unsigned int i = 0; i < VCPUS * SAMPLES_A_DRAIN; i++) {
		struct sample drawn =
			population_draw(population, population_guest(population, index));
		uint64_t tick = drain * SAMPLES_A_DRAIN + i / VCPUS;
		const struct xenoprof2_sample sample = {
			.record = { XENOPROF2_RECORD_SAMPLE, sizeof(sample) },
			.time = tick * PERIOD_NS + g_rand_int(population->random) % (PERIOD_NS / 2),
			.ip = drawn.ip,
			.address_space = drawn.address_space,
			.period = drawn.period,
			.vcpu = i % VCPUS,
			.cpu = (index * VCPUS + i % VCPUS) % NR_CPUS,
			.mode = drawn.mode,
			.flags = drawn.flags,
		};

		prof_ring_put(&feeds[index].rings[sample.vcpu], &sample.record);
	}
}

static void store(void *context, const struct xenoprof2_sample *from)
{
	struct feed *feed = context;
	const struct sample sample = convert_sample(from, feed->domain->key, 0);

	put_sample(feed->stream, feed->domain, &sample);
	feed->stored++;
}

static void drain_all(void)
{
	for (struct feed *feed = feeds; feed < feeds + DOMAINS; feed++)
		for (struct prof_ring *ring = feed->rings; ring < feed->rings + VCPUS; ring++)
			if (!drain_ring(ring->shared, ring->data, ring->size, store, feed))
				errx(1, "a ring is corrupt");
}

static void create_feeds(struct stream *stream)
{
	for (unsigned int i = 0; i < DOMAINS; i++) {
		feeds[i] = (struct feed){ .stream = stream,
					  .domain = domain_create(i + 1, i + 1, NULL) };
		for (unsigned int vcpu = 0; vcpu < VCPUS; vcpu++)
			feeds[i].rings[vcpu] =
				(struct prof_ring){ .shared = g_new0(struct xenoprof2_ring, 1),
						    .data = g_malloc0(RING_BYTES),
						    .size = RING_BYTES,
						    .wanted = true };
	}
}

int main(int argc, char **argv)
{
	uint64_t taken = 0, stored = 0;
	struct population *population;
	double not_ours;
	GError *error = NULL;
	struct writer *writer;
	long early_kib = 0;

	if (argc != 3)
		errx(2, "usage: collector RECORDING SESSION");
	population = population_read(argv[1]);
	if (!(writer = writer_create((struct session_name){ NULL, argv[2] }, &error)))
		errx(1, "%s", error->message);
	create_feeds(stream_create(writer_sink(writer)));

	not_ours = seconds(CLOCK_PROCESS_CPUTIME_ID);
	for (unsigned int drain = 0; drain < DRAINS; drain++) {
		not_ours -= seconds(CLOCK_THREAD_CPUTIME_ID);
		for (unsigned int i = 0; i < DOMAINS; i++)
			fill(population, i, drain);
		not_ours += seconds(CLOCK_THREAD_CPUTIME_ID);
		drain_all();
		if (drain == DRAINS / 10)
			early_kib = peak_kib();
	}
	put_end(feeds->stream);
	if (!writer_publish(writer, &error))
		errx(1, "%s", error->message);

	for (const struct feed *feed = feeds; feed < feeds + DOMAINS; feed++) {
		stored += feed->stored;
		for (unsigned int vcpu = 0; vcpu < VCPUS; vcpu++)
			taken += feed->rings[vcpu].taken;
	}
	printf("{\"samples\": %lu, \"lost\": %lu, \"seconds\": %f, \"early_kib\": %ld, \"last_kib\": %ld}\n",
	       stored, taken - stored, seconds(CLOCK_PROCESS_CPUTIME_ID) - not_ours, early_kib,
	       peak_kib());
	return 0;
}
