// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes the session of a large host, whose domains are copies of a recording's guests. */
#include <err.h>

#include "population.h"
#include "session/records.h"

#define PERIOD_NS 1003009
#define SAMPLES_A_DRAIN 250

static void put_images(struct stream *stream, uint32_t key, const struct domain *original)
{
	put_facts(stream, key, &original->facts);
	for (size_t i = 0; i < original->images->len; i++) {
		struct image image = *(struct image *)original->images->pdata[i];

		image.from_ns = 0;
		image.until_ns = TIME_FOREVER;
		put_image(stream, key, &image);
	}
}

static GPtrArray *put_domains(struct stream *stream, const struct population *population,
			      uint32_t count)
{
	GPtrArray *domains = domain_list_create();

	put_images(stream, XEN_KEY, population->session->xen);
	for (uint32_t i = 0; i < count; i++) {
		struct domain *domain = domain_create(i + 1, i + 1, NULL);

		put_domain(stream, domain);
		put_images(stream, domain->key, population_guest(population, i)->domain);
		g_ptr_array_add(domains, domain);
	}
	return domains;
}

/* In the order in which a collector stores them.  Each domain keeps one CPU busy. */
static void put_samples(struct stream *stream, struct population *population,
			const GPtrArray *domains, uint64_t count, uint64_t first_tick)
{
	for (uint64_t i = 0; i < count; i++) {
		uint64_t drain = i / SAMPLES_A_DRAIN, index = drain % domains->len;
		uint64_t tick =
			first_tick + drain / domains->len * SAMPLES_A_DRAIN + i % SAMPLES_A_DRAIN;
		const struct domain *domain = domains->pdata[index];
		struct sample sample =
			population_draw(population, population_guest(population, index));

		sample.time_ns =
			tick * PERIOD_NS + g_rand_int(population->random) % (PERIOD_NS / 2);
		sample.domain = domain->key;
		sample.cpu = index;
		put_sample(stream, domain, &sample);
	}
}

int main(int argc, char **argv)
{
	uint64_t count, ticks, repeats;
	struct population *population;
	GError *error = NULL;
	struct writer *writer;
	struct stream *stream;
	GPtrArray *domains;

	if (argc != 6)
		errx(2, "usage: synthesize RECORDING SESSION DOMAINS SAMPLES REPEATS");
	population = population_read(argv[1]);
	if (!(writer = writer_create((struct session_name){ NULL, argv[2] }, &error)))
		errx(1, "%s", error->message);
	stream = stream_create(writer_sink(writer));
	population->session->info.cpus = atoi(argv[3]);
	put_info(stream, &population->session->info);
	put_event(stream, 0, &population->session->events[0]);
	domains = put_domains(stream, population, atoi(argv[3]));

	count = atoll(argv[4]);
	repeats = atoll(argv[5]);
	ticks = count / domains->len + SAMPLES_A_DRAIN;
	for (uint64_t i = 0; i < repeats; i++) {
		g_rand_set_seed(population->random, 1);
		put_samples(stream, population, domains, count, i * ticks);
	}
	put_clock(stream, (struct flush_clock){ repeats * ticks * PERIOD_NS, repeats * ticks, 0, 0 });
	put_end(stream);
	if (!writer_publish(writer, &error))
		errx(1, "%s", error->message);
	return 0;
}
