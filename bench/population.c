// SPDX-License-Identifier: GPL-2.0-or-later
#include "population.h"

#include <err.h>

#define TRIES_AT_A_GRAFT 8
#define CHANCE_OF_ANOTHER_FUNCTION 0.25

static void keep(void *context, const struct domain *domain, const struct sample *sample)
{
	const struct population *population = context;
	struct sample copy = *sample;

	copy.stack = g_memdup2(sample->stack, sample->depth * sizeof(*sample->stack));
	for (size_t i = 0; i < population->guests->len; i++)
		if (population_guest(population, i)->domain == domain)
			g_array_append_val(population_guest(population, i)->samples, copy);
}

static double share_of_singles(const GArray *samples)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) seen_again = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < samples->len; i++) {
		const struct sample *sample = &g_array_index(samples, struct sample, i);
		uint64_t hash = sample->ip;

		for (unsigned int depth = 0; depth < sample->depth; depth++)
			hash = hash * 1000003 + sample->stack[depth].ip;
		if (!g_hash_table_add(seen, GSIZE_TO_POINTER(hash)))
			g_hash_table_add(seen_again, GSIZE_TO_POINTER(hash));
	}
	return (double)(g_hash_table_size(seen) - g_hash_table_size(seen_again)) / samples->len;
}

struct population *population_read(const char *path)
{
	struct population *population = g_new0(struct population, 1);
	GError *error = NULL;
	struct session *session = session_open((struct session_name){ "/dev/null", path }, &error);

	if (!session)
		errx(1, "%s", error->message);
	population->session = session;
	population->random = g_rand_new_with_seed(1);
	population->guests = g_array_new(false, false, sizeof(struct guest));
	for (size_t i = 0; i < session->domains->len; i++) {
		struct guest guest = { .domain = session->domains->pdata[i] };

		if (!guest.domain->domid || !guest.domain->images->len)
			continue;
		guest.samples = g_array_new(false, false, sizeof(struct sample));
		g_array_append_val(population->guests, guest);
	}
	if (!population->guests->len)
		errx(1, "%s has no guest with symbols", path);

	session_read_samples(session, keep, population);
	for (size_t i = 0; i < population->guests->len; i++)
		g_array_index(population->guests, struct guest, i).novelty =
			share_of_singles(population_guest(population, i)->samples);
	return population;
}

const struct guest *population_guest(const struct population *population, size_t index)
{
	return &g_array_index(population->guests, struct guest, index % population->guests->len);
}

static const struct sample *any_sample(struct population *population, const struct guest *guest)
{
	return &g_array_index(guest->samples, struct sample,
			      g_rand_int_range(population->random, 0, guest->samples->len));
}

/* To any byte of its function, or of another, at a distance with a Pareto distribution. */
static void move(struct population *population, const struct guest *guest, struct sample *sample)
{
	struct location at =
		session_locate(population->session, guest->domain, NULL,
			       (struct frame){ sample->ip, sample->mode }, sample->time_ns);
	const struct symtab *table = at.symbol ? at.image->table : NULL;
	GRand *random = population->random;
	const struct symbol *symbol;
	uint64_t index;

	if (!table)
		return;
	index = at.symbol - symtab_at(table, 0);
	if (g_rand_double(random) < CHANCE_OF_ANOTHER_FUNCTION)
		index += 1 / g_rand_double_range(random, 1e-9, 1);
	symbol = symtab_at(table, index % table->count);
	sample->ip = at.image->base + symbol->offset + g_rand_int(random) % symbol->size;
}

/* From one of its frames outwards, it gets the callers that this frame had in another sample. */
static bool graft(struct population *population, const struct sample *other, struct sample *sample)
{
	unsigned int kept = g_rand_int_range(population->random, 0, sample->depth);
	struct frame *frames = population->frames;

	for (unsigned int from = 0; from < other->depth; from++) {
		if (other->stack[from].ip != sample->stack[kept].ip)
			continue;
		sample->depth = MIN(kept + other->depth - from, MAX_STACK_DEPTH);
		memcpy(frames, sample->stack, kept * sizeof(*frames));
		memcpy(frames + kept, other->stack + from,
		       (sample->depth - kept) * sizeof(*frames));
		sample->stack = frames;
		return true;
	}
	return false;
}

struct sample population_draw(struct population *population, const struct guest *guest)
{
	struct sample sample = *any_sample(population, guest);

	if (g_rand_double(population->random) >= guest->novelty)
		return sample;
	move(population, guest, &sample);
	for (int i = 0; sample.depth && i < TRIES_AT_A_GRAFT; i++)
		if (graft(population, any_sample(population, guest), &sample))
			break;
	return sample;
}
