// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/callgraph.h"

struct naming {
	const struct account *account;
	struct row_set *set;
};

static void *find_row(void *context, const struct origin *origin, const struct function *function)
{
	const struct naming *naming = context;
	struct origin from = *origin;

	if (origin->event != naming->account->columns.events[0] ||
	    (naming->account->options->hide_idle && function->mode == MODE_IDLE))
		return NULL;
	from.mode = function->mode;
	return row_set_find(naming->set, &from, 0, function->location);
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
		struct graph_node *node = call_table_node(&graph->table, graph->set.rows->pdata[i]);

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
	for (size_t i = 0; i < graph->table.calls->values->len; i++) {
		struct call *call = graph->table.calls->values->pdata[i];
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
	struct callgraph *graph = g_new0(struct callgraph, 1);

	graph->shown = g_ptr_array_new();
	row_set_init(&graph->set, account->session, &account->options->by, &account->columns,
		     account->options->symbols);
	graph->set.ledger = account->ledger;

	call_table_init(&graph->table, account->stacks, find_row,
			&(struct naming){ account, &graph->set });
	for (size_t i = 0; i < graph->table.nodes->values->len; i++) {
		const struct graph_node *node = graph->table.nodes->values->pdata[i];

		node->row->samples = node->own.samples;
		node->row->amounts[0] = node->own;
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
	call_table_deinit(&graph->table);
	row_set_deinit(&graph->set);
	g_free(graph);
}
