// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/aggregate.h"

#define FIRST_SLOTS 4096
#define BATCH_SAMPLES 32

/* A small file must not unpack into more than fits in memory, so each further one needs a byte. */
#define FREE_BUCKETS (1 << 20)

/* Samples are counted in batches, so that their cache misses overlap. */
struct waiting {
	struct bucket_key key;
	size_t hash;
	struct sample sample;
	const struct domain *domain;
	const struct process *process;
};

struct batch {
	size_t count, used_frames;
	struct waiting samples[BATCH_SAMPLES];
	struct frame frames[2 * MAX_STACK_DEPTH];
};

struct aggregation {
	struct session *session;
	unsigned int details;
	GArray *buckets;
	bool is_full;
	uint32_t *slots; /* Open addressing; an index into buckets, plus 1. */
	size_t slot_mask;
	GPtrArray *changes;
	bucket_visitor *visit;
	void *context;
	struct batch *batch;
};

static int compare_times(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

static GArray *list_changes(const struct domain *domain)
{
	GArray *times = g_array_new(false, false, sizeof(uint64_t));

	for (size_t i = 0; domain && i < domain->images->len; i++) {
		const struct image *image = domain->images->pdata[i];

		if (image->from_ns)
			g_array_append_val(times, image->from_ns);
		if (image->until_ns != TIME_FOREVER)
			g_array_append_val(times, image->until_ns);
	}
	g_array_sort(times, compare_times);
	return times;
}

GPtrArray *list_image_changes(const struct session *session)
{
	GPtrArray *changes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

	for (uint32_t key = 0; key < session->by_key->len; key++)
		g_ptr_array_add(changes, list_changes(session_domain(session, key)));
	return changes;
}

static size_t hash(const struct bucket_key *key)
{
	const uint64_t odd = 0x9e3779b97f4a7c15;
	uint64_t h =
		(key->ip ^ (uintptr_t)key->program << 16 ^ (uintptr_t)key->process << 24) * odd;

	h = (h ^ h >> 32 ^ key->time_ns ^
	     ((uint64_t)key->domain << 32 | key->event << 2 | key->mode)) *
	    odd;
	h = (h ^ h >> 32 ^ ((uint64_t)key->vcpu << 48 ^ (uint64_t)key->cpu << 32 ^ key->pid)) * odd;
	return h >> 32;
}

static uint32_t *find_slot(const struct aggregation *a, const struct bucket_key *key, size_t first)
{
	const struct bucket *buckets = (const struct bucket *)a->buckets->data;

	for (size_t i = first;; i++) {
		uint32_t *slot = &a->slots[i & a->slot_mask];

		if (!*slot || !memcmp(&buckets[*slot - 1].key, key, sizeof(*key)))
			return slot;
	}
}

static void resize(struct aggregation *a, size_t slots)
{
	g_free(a->slots);
	a->slots = g_new0(uint32_t, slots);
	a->slot_mask = slots - 1;
	for (uint32_t i = 0; i < a->buckets->len; i++) {
		size_t slot = hash(&g_array_index(a->buckets, struct bucket, i).key);

		while (a->slots[slot & a->slot_mask])
			slot++;
		a->slots[slot & a->slot_mask] = i + 1;
	}
}

static void add_process(const struct aggregation *a, const struct process *process,
			const struct sample *sample, struct bucket_key *key)
{
	const struct mapping *mapping = program_mapping(
		process, (struct frame){ sample->ip, sample->mode }, sample->time_ns);

	if (a->details & DETAIL_PROCESS)
		key->process = process->name;
	if (mapping) {
		key->program = mapping->program;
		key->address = sample->ip - mapping->bias;
	}
}

static void count_stack(struct bucket *bucket, const struct sample *sample)
{
	enum mode last = sample->depth ? sample->stack[sample->depth - 1].mode : sample->mode;

	bucket->has_stacks = true;
	if (sample->flags & SAMPLE_CUT_SHORT) {
		bucket->cut_short++;
		bucket->cut_in_kernel += last != MODE_USER;
	}
}

static void count(struct aggregation *a, const struct waiting *next)
{
	const struct sample *sample = &next->sample;
	uint32_t *slot = find_slot(a, &next->key, next->hash);
	struct bucket *bucket;

	if (!*slot) {
		if (a->buckets->len >= FREE_BUCKETS + a->session->chunks.size) {
			a->is_full = a->session->has_too_many_addresses = true;
			return;
		}
		g_array_append_vals(a->buckets, &(struct bucket){ .key = next->key }, 1);
		*slot = a->buckets->len;
	}
	bucket = &g_array_index(a->buckets, struct bucket, *slot - 1);
	bucket->samples++;
	bucket->weight += sample->period ?: 1;
	bucket->irqs_off += !!(sample->flags & SAMPLE_IRQS_OFF);
	if (sample->depth || sample->flags & SAMPLE_CUT_SHORT)
		count_stack(bucket, sample);
	if (a->visit)
		a->visit(a->context, &(struct counted){ sample, next->domain, next->process,
							&bucket->key, *slot - 1 });

	if (a->buckets->len > a->slot_mask / 2)
		resize(a, (a->slot_mask + 1) * 2);
}

static void count_batch(struct aggregation *a)
{
	struct batch *batch = a->batch;

	for (size_t i = 0; i < batch->count; i++) {
		uint32_t slot = a->slots[batch->samples[i].hash & a->slot_mask];

		if (slot) {
			__builtin_prefetch(&g_array_index(a->buckets, struct bucket, slot - 1).key);
			__builtin_prefetch(
				&g_array_index(a->buckets, struct bucket, slot - 1).irqs_off);
		}
	}
	for (size_t i = 0; i < batch->count; i++)
		count(a, &batch->samples[i]);
	batch->count = batch->used_frames = 0;
}

static void take(void *context, const struct domain *domain, const struct sample *sample)
{
	struct aggregation *a = context;
	struct batch *batch = a->batch;
	struct waiting *next = &batch->samples[batch->count];
	bool has_symbols = sample->mode == MODE_XEN || sample->mode == MODE_KERNEL;

	if (a->is_full)
		return;
	batch->count++;
	next->domain = domain;
	next->process = sample_process(domain, sample);
	next->key = (struct bucket_key){
		.ip = has_symbols || a->details & DETAIL_ANY_ADDRESS ? sample->ip : 0,
		.time_ns = has_symbols ? last_image_change(a->changes, sample, sample->mode) : 0,
		.domain = sample->domain,
		.vcpu = a->details & DETAIL_VCPU ? sample->vcpu : 0,
		.cpu = a->details & DETAIL_CPU ? sample->cpu : 0,
		.pid = a->details & DETAIL_PID ? sample->pid : 0,
		.mode = sample->mode,
		.event = sample->event,
	};
	if (next->process)
		add_process(a, next->process, sample, &next->key);
	next->hash = hash(&next->key);
	__builtin_prefetch(&a->slots[next->hash & a->slot_mask]);

	next->sample = *sample;
	if (sample->depth)
		next->sample.stack = memcpy(batch->frames + batch->used_frames, sample->stack,
					    sample->depth * sizeof(*sample->stack));
	batch->used_frames += sample->depth;
	if (batch->count == BATCH_SAMPLES || batch->used_frames > MAX_STACK_DEPTH)
		count_batch(a);
}

GArray *aggregate(struct session *session, unsigned int details, bucket_visitor *visit,
		  void *context)
{
	g_autoptr(GPtrArray) changes = list_image_changes(session);
	struct aggregation a = {
		.session = session,
		.details = details,
		.buckets = g_array_new(false, false, sizeof(struct bucket)),
		.changes = changes,
		.visit = visit,
		.context = context,
		.batch = g_new0(struct batch, 1),
	};

	resize(&a, FIRST_SLOTS);
	session_read_samples(session, take, &a);
	count_batch(&a);
	g_free(a.batch);
	g_free(a.slots);
	return a.buckets;
}

struct location locate_bucket(const struct session *session, const struct bucket_key *key)
{
	if (key->program)
		return locate_in_program(session, key->program, key->address);
	return session_locate(session, session_domain(session, key->domain), NULL,
			      (struct frame){ key->ip, key->mode }, key->time_ns);
}
