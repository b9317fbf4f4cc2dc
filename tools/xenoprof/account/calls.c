// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/calls.h"

#include "util/progress.h"

/* A group of stacks whose origins differ only in the leaf's mode, program and epoch. */
struct context {
	uint32_t id;
};

/* A function's node in one context; node is NULL if the function has none. */
struct named {
	uint32_t context;
	struct graph_node *node;
};

struct builder {
	struct call_table *table;
	const struct stack_table *stacks;
	node_namer *name;
	void *namer_context;
	struct dictionary *contexts;
	struct dictionary *known; /* By context and function: naming is slow. */
	struct named *last_named; /* By function.  Most functions occur in only one context. */
};

struct graph_node *call_table_node(struct call_table *table, void *subject)
{
	struct graph_node *node = dictionary_get(table->nodes, &subject, sizeof(subject));

	node->subject = subject;
	return node;
}

static uint32_t context_of(struct builder *builder, const struct leaf *leaf)
{
	struct origin key = *leaf->origin;
	struct context *context;

	key.mode = 0;
	key.program = NULL;
	key.epoch_ns = 0;
	context = dictionary_get(builder->contexts, &key, sizeof(key));
	return context->id = context->id ?: builder->contexts->values->len;
}

static struct named look_up(struct builder *builder, uint32_t context, const struct stack *stack,
			    size_t i)
{
	const uint32_t key[] = { context, stack->frames[i] };
	struct named *known = dictionary_get(builder->known, key, sizeof(key));

	if (!known->context) {
		void *subject = builder->name(builder->namer_context, stack->leaf->origin,
					      stack_function(builder->stacks, stack, i));

		known->context = context;
		known->node = subject ? call_table_node(builder->table, subject) : NULL;
	}
	return *known;
}

static struct graph_node *find_node(struct builder *builder, uint32_t context,
				    const struct stack *stack, size_t i)
{
	struct named *last = &builder->last_named[stack->frames[i]];

	if (last->context != context)
		*last = look_up(builder, context, stack, i);
	return last->node;
}

static void add_once(struct amount *amount, const struct stack **last, const struct stack *stack)
{
	if (*last != stack)
		add_amount(amount, stack->amount);
	*last = stack;
}

static void add_stack(struct builder *builder, const struct stack *stack)
{
	uint32_t context = context_of(builder, stack->leaf);
	struct graph_node *room[MAX_STACK_FRAMES], *node;
	struct lookup calls[MAX_STACK_FRAMES];
	size_t count = 0;

	/* Outermost first, so that each pair of neighbours is a call's key. */
	struct graph_node **nodes = room + stack->depth;

	G_STATIC_ASSERT(CALLERS == 0 && CALLEES == 1);
	for (; count < stack->depth && (node = find_node(builder, context, stack, count)); count++)
		__builtin_prefetch(*--nodes = node);
	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		calls[i] =
			(struct lookup){ .key = &nodes[i], .size = NR_DIRECTIONS * sizeof(*nodes) };
	dictionary_get_many(builder->table->calls, calls, count - 1);

	for (size_t i = 0; i + 1 < count; i++) {
		struct call *call = calls[i].value;

		memcpy(call->ends, &nodes[i], sizeof(call->ends));
		add_once(&call->amount, &call->last_stack, stack);
	}
	for (size_t i = 0; i < count; i++)
		add_once(&nodes[i]->total, &nodes[i]->last_stack, stack);
	add_amount(&nodes[count - 1]->own, stack->amount);
}

void call_table_init(struct call_table *table, const struct stack_table *stacks, node_namer *name,
		     void *context)
{
	STEP("building the call graph", 0);
	g_autoptr(Dictionary) contexts = dictionary_create(sizeof(struct context));
	g_autoptr(Dictionary) known = dictionary_create(sizeof(struct named));
	g_autofree struct named *last_named =
		g_new0(struct named, function_count(&stacks->functions));
	struct builder builder = { table, stacks, name, context, contexts, known, last_named };

	table->nodes = dictionary_create(sizeof(struct graph_node));
	table->calls = dictionary_create(sizeof(struct call));
	for (size_t i = 0; i < stacks->stacks->len; i++)
		add_stack(&builder, stacks->stacks->pdata[i]);
}

void call_table_deinit(struct call_table *table)
{
	dictionary_destroy(table->calls);
	dictionary_destroy(table->nodes);
}
