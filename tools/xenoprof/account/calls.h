/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Counting who calls whom, between nodes that the caller names.  A sample counts once for
 * a node or a call, however often its stack has it.
 */
#ifndef XENOPROF_ACCOUNT_CALLS_H
#define XENOPROF_ACCOUNT_CALLS_H

#include "account/stacks.h"

enum direction { CALLERS, CALLEES, NR_DIRECTIONS };

struct graph_node {
	union {
		void *subject; /* What the namer gave. */
		struct row *row; /* In a report's call graph. */
	};
	struct amount own, total;
	const struct stack *last_stack;

	/* These two are for the namer to fill. */
	GPtrArray *calls[NR_DIRECTIONS]; /* The heaviest first; NULL unless it is shown. */
	uint32_t rank; /* Settles ties. */
};

struct call {
	struct graph_node *ends[NR_DIRECTIONS]; /* The caller and the callee. */
	struct amount amount;
	const struct stack *last_stack;
};

struct call_table {
	struct dictionary *nodes, *calls;
};

/*
 * What @function stands for in the stacks of @origin, whose mode and program are the leaf's
 * and must not matter.  Equal results are one node.  NULL ends the stack below that frame.
 */
typedef void *node_namer(void *context, const struct origin *origin,
			 const struct function *function);

/* Of the stacks that are selected. */
void call_table_init(struct call_table *table, const struct stack_table *stacks, node_namer *name,
		     void *context);
void call_table_deinit(struct call_table *table);

struct graph_node *call_table_node(struct call_table *table, void *subject);

#endif
