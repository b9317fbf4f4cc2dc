/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Counting samples by stack, for the call graph and the exports.  Two leaves can have the same
 * name, so a view that wants unique names must merge their stacks.
 */
#ifndef XENOPROF_ACCOUNT_STACKS_H
#define XENOPROF_ACCOUNT_STACKS_H

#include "account/aggregate.h"
#include "account/functions.h"

/* The sampled function, its callers and the "[cut short]" mark. */
#define MAX_STACK_FRAMES (MAX_STACK_DEPTH + 2)

/* The buckets that differ only by their address in one function. */
struct leaf {
	const struct origin *origin;
	const struct function *function;
	/* The leaf's own image, which can differ from its function's if names are merged. */
	const char *image;
	uint32_t bucket; /* Any one of the buckets, since no filter tells them apart. */
	uint32_t function_id;
	bool is_selected;
};

struct stack {
	const struct leaf *leaf;
	struct amount amount;
	uint32_t depth;
	uint32_t step; /* Only valid while the stack is a single sample. */
	const uint32_t *frames; /* Function ids, innermost first, from the leaf's on. */
};

/* One stack's samples in some steps of time. */
struct stack_cell {
	const struct stack *stack;
	uint32_t first_step;
	struct amount amount;
};

struct stack_table {
	struct function_table functions;
	GPtrArray *stacks; /* Filled by stack_table_select(). */

	/*
	 * NULL unless steps are counted.  In a long session a cell spans several steps, to save
	 * memory.
	 */
	struct dictionary *cells;
	uint32_t steps_per_cell;

	unsigned int max_depth;
	GPtrArray *leaf_of_bucket;
	struct dictionary *leaves, *by_key;
	struct stack_batch *batch;
	struct relay *relay;
	struct stack_block *block;
};

/* The table keeps the innermost @max_depth frames, or all frames if that is 0. */
struct stack_table *stack_table_create(const struct session *session, struct names *names,
				       unsigned int max_depth);
void stack_table_destroy(struct stack_table *table);

/* Call before the first sample.  The steps are the intervals of the pass's ledger. */
void stack_table_count_steps(struct stack_table *table);

/* For aggregate_create(), with the table as its context. */
bucket_visitor stack_table_add;

/* Lists the stacks whose buckets are selected. */
void stack_table_select(struct stack_table *table, const GArray *buckets);

/* The name of a frame above back-end work, such as "[for web]"; NULL for other work. */
static inline char *served_frame_name(const struct session *session, const struct origin *origin)
{
	return origin->serves ?
		       g_strdup_printf("[for %s]", session_domain(session, origin->serves)->name) :
		       NULL;
}

static inline const struct function *stack_function(const struct stack_table *table,
						    const struct stack *stack, size_t i)
{
	return function_by_id(&table->functions, stack->frames[i]);
}

#endif
