// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/stacks.h"

/*
 * A stack's key is its leaf, and then runs of callers that share an address space.
 * Each run is followed by its addresses.
 */
struct run {
	uint32_t mode, count;
	uint64_t owner; /* The epoch in Xen or a kernel; the program, or 0, in user space. */
};

#define RUN_WORDS (sizeof(struct run) / sizeof(uint64_t))
#define MAX_KEY_WORDS (1 + (MAX_STACK_DEPTH + 1) * (RUN_WORDS + 1))

#define BATCH_STACKS 32

/* Samples whose stacks are yet to be looked up, together. */
struct stack_batch {
	size_t count, used_words;
	struct lookup lookups[BATCH_STACKS];
	struct stack stacks[BATCH_STACKS]; /* Each is one sample, without its frames. */
	uint64_t words[2 * MAX_KEY_WORDS];
};

struct stack_table *stack_table_create(const struct session *session, struct names *names,
				       unsigned int max_depth)
{
	struct stack_table *table = g_new0(struct stack_table, 1);

	function_table_init(&table->functions, session, names);
	table->stacks = g_ptr_array_new();
	table->max_depth = max_depth ?: UINT_MAX;
	table->changes = list_image_changes(session);
	table->leaf_of_bucket = g_ptr_array_new();
	table->leaves = dictionary_create(sizeof(struct leaf));
	table->by_key = dictionary_create(sizeof(struct stack));
	table->batch = g_new0(struct stack_batch, 1);
	return table;
}

void stack_table_destroy(struct stack_table *table)
{
	g_free(table->batch);
	dictionary_destroy(table->by_key);
	dictionary_destroy(table->leaves);
	g_ptr_array_unref(table->leaf_of_bucket);
	g_ptr_array_unref(table->changes);
	g_ptr_array_unref(table->stacks);
	function_table_deinit(&table->functions);
	g_free(table);
}

static struct leaf *find_leaf(struct stack_table *table, const struct bucket_key *key,
			      uint32_t bucket)
{
	struct leaf wanted = {
		.key = *key,
		.function = function_of(&table->functions,
					locate_bucket(table->functions.session, key), key->mode),
		.bucket = bucket,
	};
	struct leaf *leaf;

	wanted.key.ip = wanted.key.address = 0;
	leaf = dictionary_get(table->leaves, &wanted, offsetof(struct leaf, bucket));
	if (!leaf->function)
		*leaf = wanted;
	return leaf;
}

static uint64_t *put_run(uint64_t *to, struct run run)
{
	memcpy(to, &run, sizeof(run));
	return to + RUN_WORDS;
}

/* Addresses that nothing can name are left out, so that they do not tell stacks apart. */
static uint64_t *put_user_frame(uint64_t *to, const struct counted *counted, struct frame frame)
{
	const struct mapping *mapping =
		counted->process && frame.mode == MODE_USER ?
			find_mapping(counted->process, frame.ip, counted->sample->time_ns) :
			NULL;
	const struct image *program = mapping ? mapping->program : NULL;

	to = put_run(to, (struct run){ frame.mode, 1, (uintptr_t)program });
	*to++ = program ? frame.ip - mapping->bias : 0;
	return to;
}

static uint64_t *put_callers(const struct stack_table *table, uint64_t *to,
			     const struct counted *counted, unsigned int count)
{
	const struct sample *sample = counted->sample;
	const struct frame *frame = sample->stack, *end = frame + count;

	while (frame < end) {
		struct run run = { .mode = frame->mode };
		uint64_t *addresses = to + RUN_WORDS;

		if (run.mode != MODE_XEN && run.mode != MODE_KERNEL) {
			to = put_user_frame(to, counted, *frame++);
			continue;
		}
		run.owner = last_image_change(table->changes, sample, run.mode);
		for (; frame < end && frame->mode == run.mode; frame++)
			addresses[run.count++] = frame->ip;
		to = put_run(to, run) + run.count;
	}
	return to;
}

static const struct function *resolve(struct function_table *functions, const struct domain *domain,
				      struct run run, uint64_t address)
{
	if (run.mode == MODE_XEN || run.mode == MODE_KERNEL)
		return function_in_domain(functions, domain, (struct frame){ address, run.mode },
					  run.owner);
	if (run.owner)
		return function_in_program(functions, (struct image *)(uintptr_t)run.owner,
					   address);
	return function_of(functions, (struct location){ .image = NULL }, run.mode);
}

static void resolve_stack(struct stack_table *table, struct stack *stack)
{
	const struct domain *domain =
		session_domain(table->functions.session, stack->leaf->key.domain);
	uint32_t *frame = dictionary_allocate(table->by_key, stack->depth * sizeof(*frame));
	const uint64_t *word = (const uint64_t *)dictionary_key(table->by_key, stack) + 1;

	stack->frames = frame;
	*frame++ = stack->leaf->function->id;
	while (frame < stack->frames + stack->depth) {
		struct run run;

		memcpy(&run, word, sizeof(run));
		for (word += RUN_WORDS; run.count; run.count--)
			*frame++ = resolve(&table->functions, domain, run, *word++)->id;
	}
}

static void count_batch(struct stack_table *table)
{
	struct stack_batch *batch = table->batch;

	dictionary_get_many(table->by_key, batch->lookups, batch->count);
	for (size_t i = 0; i < batch->count; i++) {
		struct stack *stack = batch->lookups[i].value;

		if (stack->leaf) {
			stack->samples++;
			stack->weight += batch->stacks[i].weight;
		} else {
			*stack = batch->stacks[i];
			resolve_stack(table, stack);
		}
	}
	batch->count = batch->used_words = 0;
}

void stack_table_add(void *context, const struct counted *counted)
{
	struct stack_table *table = context;
	const struct sample *sample = counted->sample;
	unsigned int callers = MIN(sample->depth, table->max_depth - 1);
	bool has_mark = sample->flags & SAMPLE_CUT_SHORT && callers + 1 < table->max_depth;
	const struct leaf *leaf;
	struct stack_batch *batch = table->batch;
	uint64_t *key = batch->words + batch->used_words, *end;

	if (counted->bucket == table->leaf_of_bucket->len)
		g_ptr_array_add(table->leaf_of_bucket,
				find_leaf(table, counted->key, counted->bucket));
	leaf = table->leaf_of_bucket->pdata[counted->bucket];

	key[0] = (uintptr_t)leaf;
	end = put_callers(table, key + 1, counted, callers);
	if (has_mark)
		end = put_user_frame(end, counted, (struct frame){ .mode = MODE_CUT_SHORT });

	batch->stacks[batch->count] =
		(struct stack){ leaf, 1, sample->period ?: 1, 1 + callers + has_mark, NULL };
	batch->lookups[batch->count++] =
		(struct lookup){ .key = key, .size = (end - key) * sizeof(*key) };
	batch->used_words += end - key;
	if (batch->count == BATCH_STACKS || batch->used_words > MAX_KEY_WORDS)
		count_batch(table);
}

void stack_table_select(struct stack_table *table, const GArray *buckets)
{
	count_batch(table);
	for (size_t i = 0; i < table->by_key->values->len; i++) {
		struct stack *stack = table->by_key->values->pdata[i];

		if (g_array_index(buckets, struct bucket, stack->leaf->bucket).is_selected)
			g_ptr_array_add(table->stacks, stack);
	}
}
