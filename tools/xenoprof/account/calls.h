/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Counts the calls between nodes, which a node_namer defines.  A sample counts once for a node or a
 * call, however often that occurs in its stack.
 */
#ifndef XENOPROF_ACCOUNT_CALLS_H
#define XENOPROF_ACCOUNT_CALLS_H

#include "account/stacks.h"

enum direction { CALLERS, CALLEES, NR_DIRECTIONS };

struct graph_node {
	union {
		void *subject; /* What the node_namer returned. */
		struct row *row; /* In a report's call graph. */
	};
	struct amount own, total;
	const struct stack *last_stack;

	/* The table's user fills in calls and rank. */
	GPtrArray *calls[NR_DIRECTIONS]; /* The heaviest first; NULL unless the node is shown. */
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
 * Returns what identifies the node of @function in the stacks of @origin; equal results are one
 * node.  The result must not depend on the mode and program of @origin, which are the leaf's.  NULL
 * drops this frame and its callers.
 */
typedef void *node_namer(void *context, const struct origin *origin,
			 const struct function *function);

/* Counts the selected stacks. */
void call_table_init(struct call_table *table, const struct stack_table *stacks, node_namer *name,
		     void *context);
void call_table_deinit(struct call_table *table);

struct graph_node *call_table_node(struct call_table *table, void *subject);

#endif
