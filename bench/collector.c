// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Xen's ring code fills the rings of 1,024 domains, and the recorder takes the samples to a
 * subscriber's file.  The result is the CPU time of all threads, less the time spent filling the
 * rings.
 */
#include <err.h>
#include <stdio.h>

#include "../tests/unit/fake_host.h"
#include "../tests/unit/rig.h"
#include "../tests/unit/xen_shim.h"
#include "backend/rings.h"
#include "population.h"

#include "../xen/common/profiler/ring.c"

#define DOMAINS 1024
#define VCPUS 4
#define RING_BYTES (32 << 10)
#define SAMPLES_A_DRAIN 250
#define DRAINS 100
#define DATA_OFFSET 4096
#define QUIET_MS 100
#define PERIOD_NS 1003009

struct feed {
	uint32_t key;
	struct rings reader;
	struct prof_ring rings[VCPUS];
};

static struct feed feeds[DOMAINS];
static _Atomic uint64_t filled_ns = 1;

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
			.time = 1 + tick * PERIOD_NS +
				g_rand_int(population->random) % (PERIOD_NS / 2),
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

static void create_feed(struct feed *feed, uint32_t domid, GPtrArray *domains)
{
	struct mapped_buffer *buffer = &feed->reader.buffer;

	*buffer = (struct mapped_buffer){
		{ .nr_rings = VCPUS, .ring_bytes = RING_BYTES, .data_offset = DATA_OFFSET },
		g_malloc0(DATA_OFFSET + VCPUS * RING_BYTES)
	};
	for (unsigned int vcpu = 0; vcpu < VCPUS; vcpu++)
		feed->rings[vcpu] =
			(struct prof_ring){ .shared = buffer_ring(buffer, vcpu),
					    .data = (uint8_t *)buffer_data(buffer, vcpu),
					    .size = RING_BYTES,
					    .wanted = true };
	g_ptr_array_add(domains, domain_create(feed->key = next_domain_key(), domid, NULL));
}

static bool drain(G_GNUC_UNUSED struct backend *backend, struct batch *batch, GError **error)
{
	batch->until_ns = filled_ns;
	for (struct feed *feed = feeds; feed < feeds + DOMAINS; feed++) {
		struct domain_delta delta = { .key = feed->key, .begin = batch->records->len };

		if (!feed->key)
			create_feed(feed, feed - feeds + 1, batch->new_domains);
		if (!rings_drain(&feed->reader, batch, &delta, 0, false))
			return fail(error, "a ring is corrupt");
		batch_add_delta(batch, &delta);
	}
	return true;
}

int main(int argc, char **argv)
{
	struct fake_host *host = fake_host_create(NULL);
	struct backend_ops ops = *host->backend.ops;
	json_int_t stored = 0;
	struct population *population;
	struct client_files client;
	GError *error = NULL;
	long early_kib = 0;
	double not_ours;
	struct rig *rig;

	if (argc != 2)
		errx(2, "usage: collector RECORDING");
	population = population_read(argv[1]);
	ops.drain = drain;
	host->backend.ops = &ops;
	rig = rig_create(&host->platform);
	if (!rig_subscribe(&client, rig, (struct request){ "bench", .flags = REQUEST_NO_SYMBOLS },
			   &error))
		errx(1, "%s", error->message);

	not_ours = seconds(CLOCK_PROCESS_CPUTIME_ID);
	for (unsigned int round = 0; round < DRAINS; round++) {
		json_auto_t *status = NULL;

		not_ours -= seconds(CLOCK_THREAD_CPUTIME_ID);
		for (unsigned int i = 0; i < DOMAINS; i++)
			fill(population, i, round);
		not_ours += seconds(CLOCK_THREAD_CPUTIME_ID);
		filled_ns += SAMPLES_A_DRAIN * PERIOD_NS;
		status = rig_ask(rig, PACKET_STATUS, "");
		stored = json_integer_value(json_object_get(status, "samples"));
		while (subscriber_step(client.subscriber, -1, QUIET_MS, NULL) == GOT_PACKET)
			continue;
		if (round == DRAINS / 10)
			early_kib = peak_kib();
	}
	rig_end(&client);

	printf("{\"samples\": %lld, \"lost\": %lld, \"seconds\": %f, \"early_kib\": %ld, \"last_kib\": %ld}\n",
	       stored, DRAINS * DOMAINS * VCPUS * SAMPLES_A_DRAIN - stored,
	       seconds(CLOCK_PROCESS_CPUTIME_ID) - not_ours, early_kib, peak_kib());
	rig_destroy(rig);
	return 0;
}
