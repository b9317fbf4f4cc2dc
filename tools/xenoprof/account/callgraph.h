/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A report's call graph, for its first event.  Nodes are grouped by the same keys as rows. */
#ifndef XENOPROF_ACCOUNT_CALLGRAPH_H
#define XENOPROF_ACCOUNT_CALLGRAPH_H

#include "account/account.h"
#include "account/calls.h"

struct callgraph {
	GPtrArray *shown; /* Nodes, in order, after the threshold and the limit. */
	size_t omitted;

	struct row_set set; /* A row has its node's self samples. */
	struct call_table table;
};

struct callgraph *callgraph_create(const struct account *account);
void callgraph_destroy(struct callgraph *graph);

/* As a share of the first event's total, whatever the filters. */
static inline double graph_percent(const struct account *account, struct amount amount)
{
	return column_percent(&account->columns, &amount, 0);
}

/* As a share of the total of @node, under which the call is listed. */
static inline double call_percent(const struct graph_node *node, const struct call *call)
{
	return 100 * call->amount.weight / node->total.weight;
}

#endif
