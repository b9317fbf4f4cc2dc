// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/stacks.h"

#include "util/relay.h"

#define BATCH_STACKS 32
#define BATCH_PLACES (2 * MAX_STACK_FRAMES)
#define BLOCK_STACKS 1024
#define BLOCK_WORDS (32 * BLOCK_STACKS)

/* The cells allowed beyond one for each stack.  A cell takes about 14 bytes in the HTML page. */
#define MAX_SPARE_CELLS 1500000

struct new_bucket {
	const struct origin *origin;
	struct location at;
	uintptr_t key[3]; /* Of its leaf. */
};

/* Samples whose leaves and callers will be looked up in one batch. */
struct stack_batch {
	size_t count, used_places, nr_new_buckets;
	struct stack stacks[BATCH_STACKS]; /* Each is one sample, without its frames. */
	uint32_t buckets[BATCH_STACKS];
	struct new_bucket new_buckets[BATCH_STACKS];
	struct place places[BATCH_PLACES];
};

/* Samples whose stacks are yet to be counted, by a second thread. */
struct stack_block {
	size_t count, used_words;
	struct stack stacks[BLOCK_STACKS];
	uint32_t words[BLOCK_WORDS]; /* A stack's key is its leaf's bucket, and then its frames. */
};

static void add_to_cell(struct stack_table *table, const struct stack *stack, uint32_t step,
			struct amount amount)
{
	const uintptr_t key[] = { (uintptr_t)stack, step - step % table->steps_per_cell };
	struct stack_cell *cell = dictionary_get(table->cells, key, sizeof(key));

	cell->stack = stack;
	cell->first_step = key[1];
	add_amount(&cell->amount, amount);
}

static void widen_cells(struct stack_table *table)
{
	g_autoptr(Dictionary) narrow = table->cells;

	table->cells = dictionary_create(sizeof(struct stack_cell));
	table->steps_per_cell *= 2;
	for (size_t i = 0; i < narrow->values->len; i++) {
		const struct stack_cell *cell = narrow->values->pdata[i];

		add_to_cell(table, cell->stack, cell->first_step, cell->amount);
	}
}

static void count_stacks(struct stack_table *table, const struct stack *stacks, size_t count)
{
	struct dictionary *by_key = table->by_key;
	struct lookup lookups[BATCH_STACKS];

	for (size_t i = 0; i < count; i++)
		lookups[i] = (struct lookup){ .key = stacks[i].frames - 1,
					      .size = (1 + stacks[i].depth) * sizeof(uint32_t) };
	dictionary_get_many(by_key, lookups, count);
	for (size_t i = 0; i < count; i++) {
		struct stack *stack = lookups[i].value;

		if (stack->leaf) {
			add_amount(&stack->amount, stacks[i].amount);
		} else {
			*stack = stacks[i];
			stack->frames = (const uint32_t *)dictionary_key(by_key, stack) + 1;
		}
		if (table->cells && stacks[i].step != WHOLE_WINDOW)
			add_to_cell(table, stack, stacks[i].step, stacks[i].amount);
	}
}

static void count_block(void *context, void *data)
{
	struct stack_table *table = context;
	struct stack_block *block = data;

	for (size_t i = 0; i < block->count; i += BATCH_STACKS)
		count_stacks(table, block->stacks + i, MIN(BATCH_STACKS, block->count - i));
	block->count = block->used_words = 0;
	if (table->cells &&
	    table->cells->values->len > MAX_SPARE_CELLS + table->by_key->values->len)
		widen_cells(table);
}

struct stack_table *stack_table_create(const struct session *session, struct names *names,
				       unsigned int max_depth)
{
	struct stack_table *table = g_new0(struct stack_table, 1);

	function_table_init(&table->functions, session, names);
	table->stacks = g_ptr_array_new();
	table->max_depth = max_depth ?: UINT_MAX;
	table->leaf_of_bucket = g_ptr_array_new();
	table->leaves = dictionary_create(sizeof(struct leaf));
	table->by_key = dictionary_create(sizeof(struct stack));
	table->batch = g_new0(struct stack_batch, 1);
	table->relay = relay_create(sizeof(struct stack_block), count_block, table);
	table->block = relay_take(table->relay);
	return table;
}

void stack_table_count_steps(struct stack_table *table)
{
	table->cells = dictionary_create(sizeof(struct stack_cell));
	table->steps_per_cell = 1;
}

void stack_table_destroy(struct stack_table *table)
{
	g_clear_pointer(&table->relay, relay_finish);
	g_free(table->batch);
	g_clear_pointer(&table->cells, dictionary_destroy);
	dictionary_destroy(table->by_key);
	dictionary_destroy(table->leaves);
	g_ptr_array_unref(table->leaf_of_bucket);
	g_ptr_array_unref(table->stacks);
	function_table_deinit(&table->functions);
	g_free(table);
}

static void note_new_bucket(struct stack_table *table, const struct counted *counted)
{
	struct new_bucket *new = &table->batch->new_buckets[table->batch->nr_new_buckets++];

	new->origin = counted->origin;
	new->at = locate_origin(table->functions.session, new->origin, counted->address);
	new->key[0] = (uintptr_t) new->origin | new->at.is_kernel_text;
	new->key[1] = (uintptr_t) new->at.image;
	new->key[2] = (uintptr_t) new->at.symbol;
}

static void find_leaves(struct stack_table *table)
{
	struct stack_batch *batch = table->batch;
	struct lookup lookups[BATCH_STACKS];

	for (size_t i = 0; i < batch->nr_new_buckets; i++)
		lookups[i] = (struct lookup){ .key = batch->new_buckets[i].key,
					      .size = sizeof(batch->new_buckets[i].key) };
	dictionary_get_many(table->leaves, lookups, batch->nr_new_buckets);
	for (size_t i = 0; i < batch->nr_new_buckets; i++) {
		const struct new_bucket *new = &batch->new_buckets[i];
		struct leaf *leaf = lookups[i].value;

		if (!leaf->function) {
			leaf->origin = new->origin;
			leaf->function = function_of(&table->functions, new->at, new->origin->mode);
			leaf->image =
				image_name(table->functions.names, new->at, new->origin->mode);
			leaf->bucket = table->leaf_of_bucket->len;
			leaf->function_id = leaf->function->id;
		}
		g_ptr_array_add(table->leaf_of_bucket, leaf);
	}
	for (size_t i = 0; i < batch->count; i++) {
		batch->stacks[i].leaf = table->leaf_of_bucket->pdata[batch->buckets[i]];
		__builtin_prefetch(&batch->stacks[i].leaf->bucket);
	}
}

static struct place place_in(struct stack_table *table, const struct counted *counted,
			     struct frame frame)
{
	return place_of_frame(&table->functions, counted->domain, counted->process, counted->sample,
			      frame);
}

static struct place *put_callers(struct stack_table *table, struct place *to,
				 const struct counted *counted, unsigned int count)
{
	const struct frame *frames = counted->sample->stack;

	for (unsigned int i = 0; i < count; i++, to++) {
		enum mode mode = frames[i].mode;

		/* All of Xen's frames are in one space, and all of the kernel's. */
		if (i && mode == frames[i - 1].mode && (mode == MODE_XEN || mode == MODE_KERNEL))
			*to = (struct place){ .address = frames[i].ip, .space = to[-1].space };
		else
			*to = place_in(table, counted, frames[i]);
	}
	return to;
}

static void name_batch(struct stack_table *table)
{
	struct stack_batch *batch = table->batch;
	struct stack_block *block = table->block;
	uint32_t *word = block->words + block->used_words;
	const struct place *place = batch->places;

	find_leaves(table);
	find_functions(&table->functions, batch->places, batch->used_places);
	for (struct stack *stack = batch->stacks; stack < batch->stacks + batch->count; stack++) {
		*word++ = stack->leaf->bucket;
		stack->frames = word;
		*word++ = stack->leaf->function_id;
		for (size_t n = stack->depth; --n;)
			*word++ = place++->function;
		block->stacks[block->count++] = *stack;
	}
	block->used_words = word - block->words;
	batch->count = batch->used_places = batch->nr_new_buckets = 0;

	if (block->count + BATCH_STACKS > BLOCK_STACKS ||
	    block->used_words + 2 * BATCH_STACKS + BATCH_PLACES > BLOCK_WORDS) {
		relay_give(table->relay, block);
		table->block = relay_take(table->relay);
	}
}

void stack_table_add(void *context, const struct counted *counted)
{
	struct stack_table *table = context;
	const struct sample *sample = counted->sample;
	unsigned int callers = MIN(sample->depth, table->max_depth - 1);
	bool has_mark = sample->flags & SAMPLE_CUT_SHORT && callers + 1 < table->max_depth;
	struct stack_batch *batch = table->batch;
	struct place *end;

	if (counted->bucket < table->leaf_of_bucket->len)
		__builtin_prefetch(&table->leaf_of_bucket->pdata[counted->bucket]);
	else if (counted->bucket == table->leaf_of_bucket->len + batch->nr_new_buckets)
		note_new_bucket(table, counted);
	batch->buckets[batch->count] = counted->bucket;

	end = put_callers(table, batch->places + batch->used_places, counted, callers);
	if (has_mark)
		*end++ = place_in(table, counted, (struct frame){ .mode = MODE_CUT_SHORT });
	batch->used_places = end - batch->places;
	batch->stacks[batch->count++] =
		(struct stack){ NULL, counted->amount, 1 + callers + has_mark, counted->interval,
				NULL };
	if (batch->count == BATCH_STACKS || batch->used_places > MAX_STACK_FRAMES)
		name_batch(table);
}

void stack_table_select(struct stack_table *table, const GArray *buckets)
{
	name_batch(table);
	relay_give(table->relay, table->block);
	g_clear_pointer(&table->relay, relay_finish);

	for (size_t i = 0; i < table->leaves->values->len; i++) {
		struct leaf *leaf = table->leaves->values->pdata[i];

		leaf->is_selected = g_array_index(buckets, struct bucket, leaf->bucket).is_selected;
	}
	for (size_t i = 0; i < table->by_key->values->len; i++) {
		struct stack *stack = table->by_key->values->pdata[i];

		if (stack->leaf->is_selected)
			g_ptr_array_add(table->stacks, stack);
	}
}
