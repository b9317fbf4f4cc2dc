// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes a session or a rotation of a large host, whose domains are copies of a recording's guests.
 */
#include <err.h>

#include "population.h"
#include "session/builder.h"

/* A recorder drains four times a second, and flushes every 0.75 s. */
#define DRAINS_A_SECOND 4
#define DRAINS_A_SPAN 3

#define ROTATION_RATE 19
#define ROTATION_SECONDS 900

static uint64_t samples_a_drain(const struct builder *builder)
{
	return (builder->info.rate + DRAINS_A_SECOND - 1) / DRAINS_A_SECOND;
}

static uint64_t period_ns(const struct builder *builder)
{
	return NS_PER_SECOND / builder->info.rate;
}

static void flush(struct builder *builder)
{
	GError *error = NULL;

	if (!builder_flush(builder, &error))
		errx(1, "%s", error->message);
}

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
	flush(builder); /* The symbols come later than the rest. */

	put_images(builder->stream, XEN_KEY, population->session->xen);
	for (uint32_t i = 0; i < count; i++)
		put_images(builder->stream, i + 1, population_guest(population, i)->domain);
}

/* Each domain loses a sample in each span, so that a reader has counts to go through. */
static void end_span(struct builder *builder, uint64_t until_tick)
{
	for (size_t i = 0; i < builder->domains->len; i++)
		builder_count(builder, builder->domains->pdata[i], COUNT_LOST, 1);
	builder_end_span(builder, (struct span){ .from_ns = builder->clock.time_ns,
						 .until_ns = until_tick * period_ns(builder),
						 .ticks = until_tick - builder->clock.ticks,
						 .cpus = builder->info.cpus });
	flush(builder);
}

/* In the order in which a collector stores them.  Each domain keeps one CPU busy. */
static void put_samples(struct builder *builder, struct population *population, uint64_t count,
			uint64_t first_tick)
{
	uint64_t at_once = samples_a_drain(builder), period = period_ns(builder);
	const GPtrArray *domains = builder->domains;

	for (uint64_t i = 0; i < count; i++) {
		uint64_t drain = i / at_once, index = drain % domains->len;
		uint64_t tick = first_tick + drain / domains->len * at_once + i % at_once;
		const struct domain *domain = domains->pdata[index];
		struct sample sample =
			population_draw(population, population_guest(population, index));

		/* A span ends between two rounds of drains. */
		if (!index && i % at_once == 0 &&
		    tick >= builder->clock.ticks + DRAINS_A_SPAN * at_once)
			end_span(builder, tick);
		sample.time_ns = tick * period + g_rand_int(population->random) % (period / 2);
		sample.domain = domain->key;
		sample.cpu = index;
		builder_add_sample(builder, domain, &sample);
	}
}

static void write_session(const char *dir, const char *name, const struct session_info *info,
			  struct population *population, uint64_t count, uint64_t repeats)
{
	const struct event *event = &population->session->events[0];
	uint64_t ticks = count / info->cpus;
	GError *error = NULL;
	g_autoptr(Builder) builder = builder_create((struct session_name){ dir, name }, &error);

	if (!builder)
		errx(1, "%s", error->message);
	session_info_copy(&builder->info, info);
	builder->events[0] =
		(struct event){ g_strdup(event->name), g_strdup(event->kind), event->period };
	builder_put_settings(builder);
	put_domains(builder, population, info->cpus);

	ticks = (ticks + samples_a_drain(builder) - 1) / samples_a_drain(builder) *
		samples_a_drain(builder);
	for (uint64_t i = 0; i < repeats; i++) {
		g_rand_set_seed(population->random, 1 + info->series_number);
		put_samples(builder, population, count, i * ticks);
	}
	end_span(builder, repeats * ticks);
	if (!builder_finish(builder, true, &error))
		errx(1, "%s", error->message);
}

/* What the service leaves behind, from the recording's start on. */
static void write_rotation(const char *dir, struct session_info info, struct population *population,
			   uint64_t files)
{
	info.rate = ROTATION_RATE;
	for (info.series_number = 1; info.series_number <= files; info.series_number++) {
		g_autofree char *name = g_strdup_printf("auto-%" PRIu64, info.series_number);

		info.series_name = name;
		write_session(dir, name, &info, population,
			      ROTATION_SECONDS * info.rate * info.cpus, 1);
		info.started_ns += ROTATION_SECONDS * NS_PER_SECOND;
		info.uptime_ns += ROTATION_SECONDS * NS_PER_SECOND;
	}
}

int main(int argc, char **argv)
{
	struct population *population;
	struct session_info info;

	if (argc != 5 && argc != 6)
		errx(2, "usage: synthesize RECORDING SESSION DOMAINS SAMPLES REPEATS\n"
			"   or: synthesize RECORDING DIRECTORY DOMAINS FILES");
	population = population_read(argv[1]);
	info = population->session->info;
	info.cpus = MAX(atoi(argv[3]), 1);
	if (argc == 6)
		write_session(NULL, argv[2], &info, population, atoll(argv[4]), atoll(argv[5]));
	else
		write_rotation(argv[2], info, population, atoll(argv[4]));
	return 0;
}
