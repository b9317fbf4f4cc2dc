/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Who calls whom, for a report's first event.  A node is what a row would be, by the
 * same keys.  A sample counts once for a node or a call, however often its stack has it.
 */
#ifndef XENOPROF_ACCOUNT_CALLGRAPH_H
#define XENOPROF_ACCOUNT_CALLGRAPH_H

#include "account/account.h"

enum direction { CALLERS, CALLEES, NR_DIRECTIONS };

struct graph_node {
	struct row *row; /* Its samples are the node's own. */
	struct amount total;
	GPtrArray *calls[NR_DIRECTIONS]; /* The heaviest first; NULL unless it is shown. */
	const struct stack *last_stack;
	uint32_t rank; /* Settles ties. */
};

struct call {
	struct graph_node *ends[NR_DIRECTIONS]; /* The caller and the callee. */
	struct amount amount;
	const struct stack *last_stack;
};

struct callgraph {
	GPtrArray *shown; /* Nodes, in order, after the threshold and the limit. */
	size_t omitted;

	struct row_set set;
	struct dictionary *nodes, *calls;
};

struct callgraph *callgraph_create(const struct account *account);
void callgraph_destroy(struct callgraph *graph);

/* Of all of the first event, whatever the filters. */
static inline double graph_percent(const struct account *account, struct amount amount)
{
	return column_percent(&account->columns, &amount, 0);
}

/* Of the total of the function that it is listed under. */
static inline double call_percent(const struct graph_node *node, const struct call *call)
{
	return 100 * call->amount.weight / node->total.weight;
}

#endif
