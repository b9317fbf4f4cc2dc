// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/aggregate.h"

#include "account/stack_filter.h"
#include "util/relay.h"

#define BLOCK_SAMPLES 8192
#define BLOCK_VISITS 1024
#define BLOCK_FRAMES (16 * MAX_STACK_DEPTH)

/* A sample that is kept until its bucket is known, and then given to the visitor. */
struct visit {
	struct sample sample;
	struct counted counted;
};

/* A second thread counts the increments.  The visits and frames are only for the visitor. */
struct block {
	size_t count, used_frames;
	size_t nr_buckets; /* The size of the bucket table after this block was counted. */
	struct increment increments[BLOCK_SAMPLES];
	struct visit visits[BLOCK_VISITS];
	struct frame frames[BLOCK_FRAMES];
};

struct pass {
	struct session *session;
	const struct pass_options *options;
	struct aggregate *result;
	bool is_full;
	GPtrArray *changes;
	struct origin_tally *recent_origins[NR_MODES];
	struct relay *relay;
	struct block *block; /* The block being filled. */
};

static void count_block(void *table, void *data)
{
	struct block *block = data;

	bucket_table_count(table, block->increments, block->count);
	block->nr_buckets = ((struct bucket_table *)table)->buckets->len;
}

/* Exchanges the block for one that has been counted. */
static void pass_block_on(struct pass *pass)
{
	struct block *block;

	relay_give(pass->relay, pass->block);
	block = pass->block = relay_take(pass->relay);
	for (size_t i = 0; pass->options->visit && i < block->count; i++) {
		block->visits[i].counted.bucket = block->increments[i].bucket;
		pass->options->visit(pass->options->context, &block->visits[i].counted);
	}
	block->count = block->used_frames = 0;

	if (block->nr_buckets + pass->result->origins->values->len >= max_addresses(pass->session))
		pass->is_full = pass->session->has_too_many_addresses = true;
}

static void count_all(struct pass *pass)
{
	for (size_t i = 0; i < RELAY_BLOCKS; i++)
		pass_block_on(pass);
}

/* memcmp() or && would load two fields at once, and stall until both have been stored. */
static bool origins_differ(const struct origin *a, const struct origin *b)
{
	return (a->epoch_ns != b->epoch_ns) | (a->program != b->program) | (a->bias != b->bias) |
	       (a->address_space != b->address_space) | (a->process != b->process) |
	       (a->container != b->container) | (a->domain ^ b->domain) | (a->vcpu ^ b->vcpu) |
	       (a->cpu ^ b->cpu) | (a->pid ^ b->pid) | (a->tid ^ b->tid) |
	       (a->interval ^ b->interval) | (a->serves ^ b->serves) | (a->waiter ^ b->waiter) |
	       (a->service ^ b->service) | (a->mode ^ b->mode) | (a->event ^ b->event) |
	       (a->passes_stack_filter ^ b->passes_stack_filter);
}

static struct origin_tally *find_origin(struct pass *pass, const struct origin *origin)
{
	struct origin_tally **recent = &pass->recent_origins[origin->mode % NR_MODES];

	if (!*recent || origins_differ(&(*recent)->origin, origin)) {
		const struct origin key = *origin; /* So that @origin can stay in registers. */

		*recent = dictionary_get(pass->result->origins, &key, sizeof(key));
		(*recent)->origin = key;
	}
	return *recent;
}

/* Returns the sample's origin, and sets counted->address. */
static struct origin_tally *place(struct pass *pass, struct counted *counted)
{
	const struct sample *sample = counted->sample;
	unsigned int details = pass->options->details;
	const struct mapping *mapping = program_mapping(
		counted->process, (struct frame){ sample->ip, sample->mode }, sample->time_ns);
	bool has_images = sample->mode == MODE_XEN || sample->mode == MODE_KERNEL;
	bool is_unnamed = sample->mode == MODE_USER && !counted->domain->processes;
	const struct process *process = details & DETAIL_PROCESS ? counted->process : NULL;
	const struct origin origin = {
		.epoch_ns = has_images ? last_image_change(pass->changes, sample, sample->mode) : 0,
		.program = mapping ? mapping->program : NULL,
		.bias = mapping && details & DETAIL_ANY_ADDRESS ? mapping->bias : 0,
		.address_space = details & DETAIL_ADDRESS_SPACE ||
						 (details & DETAIL_UNNAMED_SPACE && is_unnamed) ?
					 sample->address_space :
					 0,
		.process = process ? process->name : NULL,
		.container = process ? process->container : NULL,
		.domain = sample->domain,
		.vcpu = details & DETAIL_VCPU ? sample->vcpu : 0,
		.cpu = details & DETAIL_CPU ? sample->cpu : 0,
		.pid = details & DETAIL_PID ? sample->pid : 0,
		.tid = details & DETAIL_THREAD ? sample->tid : 0,
		.interval = details & DETAIL_TIME ? counted->interval : 0,
		.serves = sample->tags.serves,
		.service = sample->tags.service,
		.waiter = details & DETAIL_WAITER ? sample->tags.waiter : 0,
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

static void note_flags(struct origin_tally *common, const struct counted *counted)
{
	const struct sample *sample = counted->sample;
	enum mode last = sample->depth ? sample->stack[sample->depth - 1].mode : sample->mode;

	common->untimed += !!(sample->flags & SAMPLE_UNTIMED);
	common->has_stacks |= sample->depth || sample->flags & SAMPLE_CUT_SHORT;
	if (!(sample->flags & SAMPLE_CUT_SHORT))
		return;
	if (last == MODE_USER && !counted->domain->domid && counted->process &&
	    !g_strcmp0(counted->process->name, OWN_PROCESS_NAME)) {
		common->own_stacks++;
	} else {
		common->cut_short++;
		common->cut_in_kernel += last != MODE_USER;
	}
}

/* Returns whether the block has room for another sample. */
static bool keep_for_visitor(struct block *block, const struct counted *counted)
{
	const struct sample *sample = counted->sample;
	struct visit *visit = &block->visits[block->count - 1];

	*visit = (struct visit){ *sample, *counted };
	visit->counted.sample = &visit->sample;
	if (sample->depth)
		visit->sample.stack = memcpy(block->frames + block->used_frames, sample->stack,
					     sample->depth * sizeof(*sample->stack));
	block->used_frames += sample->depth;
	return block->count < BLOCK_VISITS && block->used_frames + MAX_STACK_DEPTH <= BLOCK_FRAMES;
}

static void enqueue(struct pass *pass, const struct domain *domain, const struct sample *sample,
		    uint32_t interval, struct amount amount)
{
	struct block *block = pass->block;
	struct counted counted = { .sample = sample,
				   .domain = domain,
				   .process = sample_process(domain, sample),
				   .interval = interval,
				   .amount = amount };
	struct origin_tally *common = place(pass, &counted);

	counted.origin = &common->origin;
	if (sample->depth || sample->flags & (SAMPLE_CUT_SHORT | SAMPLE_UNTIMED))
		note_flags(common, &counted);
	block->increments[block->count++] =
		(struct increment){ .address = counted.address,
				    .origin = counted.origin,
				    .weight = amount.weight,
				    .samples = amount.samples,
				    .has_irqs_off = sample->flags & SAMPLE_IRQS_OFF };
	if (pass->options->visit ? !keep_for_visitor(block, &counted) :
				   block->count == BLOCK_SAMPLES)
		pass_block_on(pass);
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

	count_all(pass);
	ledger_end_part(pass->options->ledger);
}

static void take_vcpu_times(void *context, const struct part *part, const struct vcpu_times *times)
{
	vcpu_ledger_add(((struct pass *)context)->options->vcpus, part, times);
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
	count_all(pass);
}

static void link_buckets(GArray *buckets)
{
	G_STATIC_ASSERT(!offsetof(struct origin_tally, origin));
	for (uint32_t i = 0; i < buckets->len; i++) {
		struct bucket *bucket = &g_array_index(buckets, struct bucket, i);
		struct origin_tally *common = (struct origin_tally *)bucket->origin;

		bucket->previous = common->last_bucket;
		common->last_bucket = i + 1;
	}
}

struct aggregate *aggregate_create(struct session *session, const struct pass_options *options)
{
	const struct session_visitor visitor = { begin_part, take, take_outside, end_part,
						 options->vcpus ? take_vcpu_times : NULL };
	g_autoptr(GPtrArray) changes = list_image_changes(session);
	g_autofree struct bucket_table *table = g_new(struct bucket_table, 1);
	struct pass pass = {
		.session = session,
		.options = options,
		.result = g_new0(struct aggregate, 1),
		.changes = changes,
	};

	pass.result->origins = dictionary_create(sizeof(struct origin_tally));
	bucket_table_init(table);
	pass.relay = relay_create(sizeof(struct block), count_block, table);
	pass.block = relay_take(pass.relay);

	session_visit(session, &visitor, &pass);
	ledger_close(options->ledger);
	if (options->vcpus)
		vcpu_ledger_close(options->vcpus);
	add_all_unseen(&pass);

	relay_finish(pass.relay);
	pass.result->buckets = bucket_table_finish(table);
	link_buckets(pass.result->buckets);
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
