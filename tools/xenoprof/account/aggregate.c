// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/aggregate.h"

#include "account/stack_filter.h"

#define FIRST_SLOTS 4096
#define BATCH_SAMPLES 64

/* A small file must not unpack into more than fits in memory, so each further one needs a byte. */
#define FREE_BUCKETS (1 << 20)

/* Samples are counted in batches, so that their cache misses overlap. */
struct waiting {
	struct counted counted;
	struct origin_tally *common;
	size_t hash;
	struct sample sample;
};

struct batch {
	size_t count, used_frames;
	struct waiting samples[BATCH_SAMPLES];
	struct frame frames[2 * MAX_STACK_DEPTH];
};

struct pass {
	struct session *session;
	const struct pass_options *options;
	struct aggregate *result;
	bool is_full;
	uint32_t *slots; /* Open addressing; an index into buckets, plus 1. */
	size_t slot_mask;
	GPtrArray *changes;
	struct origin_tally *recent_origins[NR_MODES];
	struct batch *batch;
};

static size_t hash(const struct origin *origin, uint64_t address)
{
	const uint64_t odd = 0x9e3779b97f4a7c15;
	uint64_t h = (address ^ (uintptr_t)origin * odd) * odd;

	return (h ^ h >> 32) * odd >> 32;
}

static struct bucket *bucket_at(const struct pass *pass, size_t index)
{
	return &g_array_index(pass->result->buckets, struct bucket, index);
}

static uint32_t *find_slot(const struct pass *pass, const struct waiting *next)
{
	for (size_t i = next->hash;; i++) {
		uint32_t *slot = &pass->slots[i & pass->slot_mask];

		if (!*slot || (bucket_at(pass, *slot - 1)->address == next->counted.address &&
			       bucket_at(pass, *slot - 1)->origin == next->counted.origin))
			return slot;
	}
}

static void resize(struct pass *pass, size_t slots)
{
	g_autoptr(GArray) old = pass->result->buckets;
	GArray *buckets = g_array_sized_new(false, false, sizeof(struct bucket), slots / 2);

	g_free(pass->slots);
	prefer_huge_pages(buckets->data, slots / 2 * sizeof(struct bucket));
	pass->result->buckets = old ? g_array_append_vals(buckets, old->data, old->len) : buckets;
	pass->slots = allocate_table(slots * sizeof(*pass->slots));
	pass->slot_mask = slots - 1;
	for (uint32_t i = 0; i < pass->result->buckets->len; i++) {
		size_t slot = hash(bucket_at(pass, i)->origin, bucket_at(pass, i)->address);

		while (pass->slots[slot & pass->slot_mask])
			slot++;
		pass->slots[slot & pass->slot_mask] = i + 1;
	}
}

static void count(struct pass *pass, struct waiting *next)
{
	struct counted *counted = &next->counted;
	GArray *buckets = pass->result->buckets;
	uint32_t *slot = find_slot(pass, next);
	struct bucket *bucket;

	if (!*slot) {
		g_array_append_vals(buckets,
				    &(struct bucket){ .address = counted->address,
						      .origin = counted->origin,
						      .previous = next->common->last_bucket },
				    1);
		*slot = next->common->last_bucket = buckets->len;
	}
	bucket = bucket_at(pass, counted->bucket = *slot - 1);
	add_amount(&bucket->amount, counted->amount);
	bucket->squares +=
		counted->amount.samples * counted->amount.weight * counted->amount.weight;
	bucket->irqs_off += !!(next->sample.flags & SAMPLE_IRQS_OFF);
	if (pass->options->visit)
		pass->options->visit(pass->options->context, counted);

	if (buckets->len > pass->slot_mask / 2)
		resize(pass, (pass->slot_mask + 1) * 2);
}

static void count_batch(struct pass *pass)
{
	struct batch *batch = pass->batch;

	for (size_t i = 0; i < batch->count; i++) {
		uint32_t slot = pass->slots[batch->samples[i].hash & pass->slot_mask];

		if (slot) {
			__builtin_prefetch(&bucket_at(pass, slot - 1)->address);
			__builtin_prefetch(&bucket_at(pass, slot - 1)->irqs_off);
		}
	}
	for (size_t i = 0; i < batch->count; i++)
		count(pass, &batch->samples[i]);
	batch->count = batch->used_frames = 0;

	if (pass->result->buckets->len + pass->result->origins->values->len >=
	    FREE_BUCKETS + pass->session->bytes)
		pass->is_full = pass->session->has_too_many_addresses = true;
}

/* memcmp() would wait for each field that has just been stored. */
static bool origins_equal(const struct origin *a, const struct origin *b)
{
	return a->domain == b->domain && a->epoch_ns == b->epoch_ns && a->program == b->program &&
	       a->bias == b->bias && a->address_space == b->address_space &&
	       a->process == b->process && a->vcpu == b->vcpu && a->cpu == b->cpu &&
	       a->pid == b->pid && a->tid == b->tid && a->interval == b->interval &&
	       a->mode == b->mode && a->event == b->event &&
	       a->passes_stack_filter == b->passes_stack_filter;
}

static struct origin_tally *find_origin(struct pass *pass, const struct origin *origin)
{
	struct origin_tally **recent = &pass->recent_origins[origin->mode % NR_MODES];

	if (!*recent || !origins_equal(&(*recent)->origin, origin)) {
		*recent = dictionary_get(pass->result->origins, origin, sizeof(*origin));
		(*recent)->origin = *origin;
	}
	return *recent;
}

/* Sets the address of @counted too. */
static struct origin_tally *place(struct pass *pass, struct counted *counted)
{
	const struct sample *sample = counted->sample;
	unsigned int details = pass->options->details;
	const struct mapping *mapping = program_mapping(
		counted->process, (struct frame){ sample->ip, sample->mode }, sample->time_ns);
	bool has_images = sample->mode == MODE_XEN || sample->mode == MODE_KERNEL;
	const struct origin origin = {
		.epoch_ns = has_images ? last_image_change(pass->changes, sample, sample->mode) : 0,
		.program = mapping ? mapping->program : NULL,
		.bias = mapping && details & DETAIL_ANY_ADDRESS ? mapping->bias : 0,
		.address_space = details & DETAIL_ADDRESS_SPACE ? sample->address_space : 0,
		.process = counted->process && details & DETAIL_PROCESS ? counted->process->name :
									  NULL,
		.domain = sample->domain,
		.vcpu = details & DETAIL_VCPU ? sample->vcpu : 0,
		.cpu = details & DETAIL_CPU ? sample->cpu : 0,
		.pid = details & DETAIL_PID ? sample->pid : 0,
		.tid = details & DETAIL_THREAD ? sample->tid : 0,
		.interval = details & DETAIL_TIME ? counted->interval : 0,
		.mode = sample->mode,
		.event = sample->event,
		.passes_stack_filter = !pass->options->stack_filter ||
				       stack_filter_passes(pass->options->stack_filter, counted),
	};

	if (mapping)
		counted->address = sample->ip - mapping->bias;
	else
		counted->address = has_images || details & DETAIL_ANY_ADDRESS ? sample->ip : 0;
	return find_origin(pass, &origin);
}

static void note_flags(struct origin_tally *common, const struct sample *sample)
{
	enum mode last = sample->depth ? sample->stack[sample->depth - 1].mode : sample->mode;

	common->untimed += !!(sample->flags & SAMPLE_UNTIMED);
	common->has_stacks |= sample->depth || sample->flags & SAMPLE_CUT_SHORT;
	if (sample->flags & SAMPLE_CUT_SHORT) {
		common->cut_short++;
		common->cut_in_kernel += last != MODE_USER;
	}
}

static void enqueue(struct pass *pass, const struct domain *domain, const struct sample *sample,
		    uint32_t interval, struct amount amount)
{
	struct batch *batch = pass->batch;
	struct waiting *next = &batch->samples[batch->count++];

	next->sample = *sample;
	next->counted = (struct counted){ .sample = &next->sample,
					  .domain = domain,
					  .process = sample_process(domain, sample),
					  .interval = interval,
					  .amount = amount };
	next->common = place(pass, &next->counted);
	next->counted.origin = &next->common->origin;
	next->hash = hash(next->counted.origin, next->counted.address);
	__builtin_prefetch(&pass->slots[next->hash & pass->slot_mask]);

	if (sample->depth || sample->flags & (SAMPLE_CUT_SHORT | SAMPLE_UNTIMED))
		note_flags(next->common, sample);
	if (sample->depth)
		next->sample.stack = memcpy(batch->frames + batch->used_frames, sample->stack,
					    sample->depth * sizeof(*sample->stack));
	batch->used_frames += sample->depth;
	if (batch->count == BATCH_SAMPLES || batch->used_frames > MAX_STACK_DEPTH)
		count_batch(pass);
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
	return b ? common_divisor(b, a % b) : a;
}

static void take(void *context, const struct domain *domain, const struct sample *sample)
{
	struct pass *pass = context;
	uint64_t *unit = &pass->result->weight_units[sample->event];

	if (pass->is_full)
		return;
	if (*unit != 1 && *unit != sample_weight(sample))
		*unit = common_divisor(*unit, sample_weight(sample));
	enqueue(pass, domain, sample, ledger_add_sample(pass->options->ledger, domain, sample),
		(struct amount){ 1, sample_weight(sample) });
}

static void take_outside(void *context, const struct domain *domain, const struct sample *sample)
{
	ledger_add_sample(((struct pass *)context)->options->ledger, domain, sample);
}

static void begin_part(void *context, const struct part *part)
{
	ledger_begin_part(((struct pass *)context)->options->ledger, part);
}

static void end_part(void *context, G_GNUC_UNUSED const struct part *part)
{
	struct pass *pass = context;

	count_batch(pass);
	ledger_end_part(pass->options->ledger);
}

static void add_unseen(struct pass *pass, const struct domain *domain, uint32_t interval,
		       double weight)
{
	const struct part *last = session_part(pass->session, pass->session->parts->len - 1);
	const struct sample sample = { .time_ns = MIN(last->until_ns, last->last_ns),
				       .period = MIN(weight, MAX_TIME_NS),
				       .domain = domain->key,
				       .vcpu = UNKNOWN_ID,
				       .cpu = UNKNOWN_ID,
				       .pid = UNKNOWN_ID,
				       .tid = UNKNOWN_ID,
				       .event = pass->options->ledger->time_event,
				       .mode = MODE_UNSEEN };

	if (sample.period)
		enqueue(pass, domain, &sample, interval, (struct amount){ 0, sample.period });
}

static void add_all_unseen(struct pass *pass)
{
	const struct ledger *ledger = pass->options->ledger;

	if (pass->options->details & DETAIL_TIME)
		for (uint32_t i = 0; i < ledger->grid.count; i++)
			for (const struct usage *u = ledger->intervals[i].usages; u; u = u->next)
				add_unseen(pass, u->sum.domain, i, u->unseen_weight);
	else
		for (const struct usage *u = ledger->whole.usages; u; u = u->next)
			add_unseen(pass, u->sum.domain, WHOLE_WINDOW, u->unseen_weight);
	count_batch(pass);
}

struct aggregate *aggregate_create(struct session *session, const struct pass_options *options)
{
	static const struct session_visitor visitor = { begin_part, take, take_outside, end_part };
	g_autoptr(GPtrArray) changes = list_image_changes(session);
	struct pass pass = {
		.session = session,
		.options = options,
		.result = g_new0(struct aggregate, 1),
		.changes = changes,
		.batch = g_new0(struct batch, 1),
	};

	pass.result->origins = dictionary_create(sizeof(struct origin_tally));
	resize(&pass, FIRST_SLOTS);
	session_visit(session, &visitor, &pass);
	ledger_close(options->ledger);
	add_all_unseen(&pass);
	g_free(pass.batch);
	g_free(pass.slots);
	return pass.result;
}

void aggregate_destroy(struct aggregate *aggregate)
{
	if (!aggregate)
		return;
	dictionary_destroy(aggregate->origins);
	g_array_unref(aggregate->buckets);
	g_free(aggregate);
}

struct location locate_origin(const struct session *session, const struct origin *origin,
			      uint64_t address)
{
	if (origin->program)
		return locate_in_program(session, origin->program, address);
	return session_locate(session, session_domain(session, origin->domain), NULL,
			      (struct frame){ address, origin->mode }, origin->epoch_ns);
}
