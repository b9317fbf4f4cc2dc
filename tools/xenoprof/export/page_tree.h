/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stacks of a page, as one tree.  page/tree.js reads it. */
#ifndef XENOPROF_EXPORT_PAGE_TREE_H
#define XENOPROF_EXPORT_PAGE_TREE_H

#include <jansson.h>

#include "account/account.h"

/* The root is node 0, and is not stored.  A node comes after its parent. */
struct page_node {
	uint32_t id, parent, frame;
	struct amount amount; /* Of the stacks that end here. */
};

struct page_tree {
	json_t *frames; /* Each is [name, kind, image]. */
	struct dictionary *frame_ids, *nodes;

	bool has_callers, has_processes;
	/* If set, domains are matched by name alone, and kernels' names have no versions. */
	bool joins_sessions;

	/* For the account whose stacks are being added. */
	const struct account *account;
	uint32_t *frame_of_function; /* Plus 1; 0 until it is needed. */
};

void page_tree_init(struct page_tree *tree);
void page_tree_deinit(struct page_tree *tree);

/* Call before adding the stacks and domains of @account. */
void page_tree_use(struct page_tree *tree, const struct account *account);

/* These create the node if it is new, and add no amount. */
struct page_node *node_of_stack(struct page_tree *tree, const struct stack *stack);
struct page_node *node_of_domain(struct page_tree *tree, const struct domain *domain);

static inline struct page_node *page_node_at(const struct page_tree *tree, size_t i)
{
	return tree->nodes->values->pdata[i];
}

/* With control characters escaped, as in a terminal.  @text may be NULL. */
json_t *page_text(const char *text);
json_t *page_figure(double figure);
json_t *page_warnings(const GPtrArray *warnings);

/* Writes the members of @object without the braces, and with each "<" escaped. */
void write_page_members(FILE *out, const json_t *object);

#endif
