/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A report's call graph, of its first event.  A node is what a row would be, by the same keys. */
#ifndef XENOPROF_ACCOUNT_CALLGRAPH_H
#define XENOPROF_ACCOUNT_CALLGRAPH_H

#include "account/account.h"
#include "account/calls.h"

struct callgraph {
	GPtrArray *shown; /* Nodes, in order, after the threshold and the limit. */
	size_t omitted;

	struct row_set set; /* A row's samples are its node's own. */
	struct call_table table;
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
