// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes the session of a large host, whose domains are copies of a recording's guests. */
#include <err.h>

#include "population.h"
#include "session/builder.h"

#define PERIOD_NS 1003009
#define SAMPLES_A_DRAIN 250
#define TICKS_A_SPAN (3 * SAMPLES_A_DRAIN) /* A recorder flushes every 0.75 s. */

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

static void put_domains(struct builder *builder, const struct population *population,
			uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		if (!builder_add_domain(builder, i + 1, NULL))
			errx(2, "that is more domains than a session can have");
	builder_put_domains(builder);

	put_images(builder->stream, XEN_KEY, population->session->xen);
	for (uint32_t i = 0; i < count; i++)
		put_images(builder->stream, i + 1, population_guest(population, i)->domain);
}

/* Each domain loses a sample in each span, so that a reader has counts to go through. */
static void end_span(struct builder *builder, uint64_t until_tick)
{
	GError *error = NULL;

	for (size_t i = 0; i < builder->domains->len; i++)
		builder_count(builder, builder->domains->pdata[i], COUNT_LOST, 1);
	builder_end_span(builder, (struct span){ .from_ns = builder->clock.time_ns,
						 .until_ns = until_tick * PERIOD_NS,
						 .ticks = until_tick - builder->clock.ticks,
						 .cpus = builder->info.cpus });
	if (!builder_flush(builder, &error))
		errx(1, "%s", error->message);
}

/* In the order in which a collector stores them.  Each domain keeps one CPU busy. */
static void put_samples(struct builder *builder, struct population *population, uint64_t count,
			uint64_t first_tick)
{
	const GPtrArray *domains = builder->domains;

	for (uint64_t i = 0; i < count; i++) {
		uint64_t drain = i / SAMPLES_A_DRAIN, index = drain % domains->len;
		uint64_t tick =
			first_tick + drain / domains->len * SAMPLES_A_DRAIN + i % SAMPLES_A_DRAIN;
		const struct domain *domain = domains->pdata[index];
		struct sample sample =
			population_draw(population, population_guest(population, index));

		/* A span ends between two rounds of drains. */
		if (!index && i % SAMPLES_A_DRAIN == 0 &&
		    tick >= builder->clock.ticks + TICKS_A_SPAN)
			end_span(builder, tick);
		sample.time_ns =
			tick * PERIOD_NS + g_rand_int(population->random) % (PERIOD_NS / 2);
		sample.domain = domain->key;
		sample.cpu = index;
		builder_add_sample(builder, domain, &sample);
	}
}

int main(int argc, char **argv)
{
	uint64_t count, ticks, repeats;
	struct population *population;
	GError *error = NULL;
	const struct event *event;
	struct builder *builder;

	if (argc != 6)
		errx(2, "usage: synthesize RECORDING SESSION DOMAINS SAMPLES REPEATS");
	population = population_read(argv[1]);
	if (!(builder = builder_create((struct session_name){ NULL, argv[2] }, &error)))
		errx(1, "%s", error->message);
	session_info_copy(&builder->info, &population->session->info);
	builder->info.cpus = atoi(argv[3]);
	event = &population->session->events[0];
	builder->events[0] =
		(struct event){ g_strdup(event->name), g_strdup(event->kind), event->period };
	builder_put_settings(builder);
	put_domains(builder, population, atoi(argv[3]));

	count = atoll(argv[4]);
	repeats = atoll(argv[5]);
	ticks = count / builder->domains->len + SAMPLES_A_DRAIN;
	for (uint64_t i = 0; i < repeats; i++) {
		g_rand_set_seed(population->random, 1);
		put_samples(builder, population, count, i * ticks);
	}
	end_span(builder, repeats * ticks);
	if (!builder_finish(builder, true, &error))
		errx(1, "%s", error->message);
	return 0;
}
