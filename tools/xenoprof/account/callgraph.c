// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/callgraph.h"

#include "util/progress.h"

/* The nodes of the stacks that agree in all keys but those of the function. */
struct context {
	uint32_t id;
};

struct last_node {
	uint32_t context;
	struct graph_node *node;
};

struct builder {
	const struct account *account;
	struct callgraph *graph;
	struct dictionary *contexts;
	struct dictionary *known; /* Nodes, by context and function: finding a row is slow. */
	struct last_node *last_nodes; /* By function.  Most are only ever in one context. */
};

static struct graph_node *node_of_row(struct callgraph *graph, struct row *row)
{
	struct graph_node *node = dictionary_get(graph->nodes, &row, sizeof(row));

	node->row = row;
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

static struct graph_node *look_up_node(struct builder *builder, uint32_t context,
				       const struct stack *stack, size_t i)
{
	const uint32_t key[] = { context, stack->frames[i] };
	struct graph_node **known = dictionary_get(builder->known, key, sizeof(key));

	if (!*known) {
		const struct function *function =
			stack_function(builder->account->stacks, stack, i);
		struct origin from = *stack->leaf->origin;

		from.mode = function->mode;
		*known = node_of_row(builder->graph, row_set_find(&builder->graph->set, &from, 0,
								  function->location));
	}
	return *known;
}

static struct graph_node *find_node(struct builder *builder, uint32_t context,
				    const struct stack *stack, size_t i)
{
	struct last_node *last = &builder->last_nodes[stack->frames[i]];

	if (last->context != context)
		*last = (struct last_node){ context, look_up_node(builder, context, stack, i) };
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
	struct graph_node
		*nodes[MAX_STACK_FRAMES]; /* Outermost first, so each pair is a call's key. */
	struct lookup calls[MAX_STACK_FRAMES];
	size_t last = stack->depth - 1;

	G_STATIC_ASSERT(CALLERS == 0 && CALLEES == 1);
	for (size_t i = 0; i <= last; i++) {
		__builtin_prefetch(nodes[last - i] = find_node(builder, context, stack, i));
		calls[i] =
			(struct lookup){ .key = &nodes[i], .size = NR_DIRECTIONS * sizeof(*nodes) };
	}
	dictionary_get_many(builder->graph->calls, calls, last);

	for (size_t i = 0; i < last; i++) {
		struct call *call = calls[i].value;

		memcpy(call->ends, &nodes[i], sizeof(call->ends));
		add_once(&call->amount, &call->last_stack, stack);
	}
	for (size_t i = 0; i <= last; i++)
		add_once(&nodes[i]->total, &nodes[i]->last_stack, stack);
	nodes[last]->row->samples += stack->amount.samples;
	add_amount(&nodes[last]->row->amounts[0], stack->amount);
}

static int compare_amounts(struct amount a, struct amount b)
{
	return (a.weight < b.weight) - (a.weight > b.weight);
}

static int compare_totals(const void *left, const void *right, void *sign)
{
	const struct graph_node *a = *(void *const *)left, *b = *(void *const *)right;

	return GPOINTER_TO_INT(sign) * compare_amounts(a->total, b->total);
}

static int compare_calls(const void *left, const void *right, void *direction)
{
	const struct call *a = *(void *const *)left, *b = *(void *const *)right;
	int end = GPOINTER_TO_INT(direction);

	return compare_amounts(a->amount, b->amount) ?:
						       (a->ends[end]->rank > b->ends[end]->rank) -
			       (a->ends[end]->rank < b->ends[end]->rank);
}

static void choose_nodes(struct callgraph *graph, const struct account *account)
{
	const struct account_options *options = account->options;
	g_autoptr(GPtrArray) nodes = g_ptr_array_new();

	row_set_sort(&graph->set, &options->order, options->reverse);
	for (size_t i = 0; i < graph->set.rows->len; i++) {
		struct graph_node *node = node_of_row(graph, graph->set.rows->pdata[i]);

		node->rank = i;
		g_ptr_array_add(nodes, node);
	}
	if (options->sorts_by_total)
		g_ptr_array_sort_with_data(nodes, compare_totals,
					   GINT_TO_POINTER(options->reverse ? -1 : 1));

	for (size_t i = 0; i < nodes->len; i++) {
		struct graph_node *node = nodes->pdata[i];

		if (graph_percent(account, node->total) < options->threshold ||
		    (options->limit && graph->shown->len == options->limit)) {
			graph->omitted++;
			continue;
		}
		for (enum direction direction = 0; direction < NR_DIRECTIONS; direction++)
			node->calls[direction] = g_ptr_array_new();
		g_ptr_array_add(graph->shown, node);
	}
}

static void list_calls(struct callgraph *graph, enum direction direction)
{
	for (size_t i = 0; i < graph->calls->values->len; i++) {
		struct call *call = graph->calls->values->pdata[i];
		GPtrArray *list =
			call->ends[direction == CALLERS ? CALLEES : CALLERS]->calls[direction];

		if (list)
			g_ptr_array_add(list, call);
	}
	for (size_t i = 0; i < graph->shown->len; i++)
		g_ptr_array_sort_with_data(
			((struct graph_node *)graph->shown->pdata[i])->calls[direction],
			compare_calls, GINT_TO_POINTER(direction));
}

struct callgraph *callgraph_create(const struct account *account)
{
	STEP("building the call graph", 0);
	g_autoptr(Dictionary) contexts = dictionary_create(sizeof(struct context));
	g_autoptr(Dictionary) known = dictionary_create(sizeof(struct graph_node *));
	struct callgraph *graph = g_new0(struct callgraph, 1);
	g_autofree struct last_node *last_nodes =
		g_new0(struct last_node, function_count(&account->stacks->functions));
	struct builder builder = { account, graph, contexts, known, last_nodes };

	graph->shown = g_ptr_array_new();
	graph->nodes = dictionary_create(sizeof(struct graph_node));
	graph->calls = dictionary_create(sizeof(struct call));
	row_set_init(&graph->set, account->session, &account->options->by, &account->columns,
		     account->options->symbols);

	graph->set.ledger = account->ledger;

	for (size_t i = 0; i < account->stacks->stacks->len; i++) {
		const struct stack *stack = account->stacks->stacks->pdata[i];

		if (is_of_first_event(account, stack) &&
		    !(account->options->hide_idle && stack->leaf->origin->mode == MODE_IDLE))
			add_stack(&builder, stack);
	}
	choose_nodes(graph, account);
	list_calls(graph, CALLERS);
	list_calls(graph, CALLEES);
	return graph;
}

void callgraph_destroy(struct callgraph *graph)
{
	for (size_t i = 0; i < graph->shown->len; i++) {
		struct graph_node *node = graph->shown->pdata[i];

		g_ptr_array_unref(node->calls[CALLERS]);
		g_ptr_array_unref(node->calls[CALLEES]);
	}
	g_ptr_array_unref(graph->shown);
	dictionary_destroy(graph->calls);
	dictionary_destroy(graph->nodes);
	row_set_deinit(&graph->set);
	g_free(graph);
}
