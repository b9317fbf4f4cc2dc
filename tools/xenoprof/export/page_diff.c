// SPDX-License-Identifier: GPL-2.0-or-later
/* What the page of a comparison shows.  page/comparison.js reads it. */
#include "export/page_data.h"
#include "export/page_tree.h"
#include "report/report.h"
#include "util/text.h"

/* The table's limit.  The flame graph shows the rest. */
#define MAX_ROWS 20000

struct diff_page {
	const struct diff *diff;
	struct page_tree tree;
	GArray *own; /* Of struct comparison, by node: the stacks that end there. */
};

static struct comparison *comparison_at(GArray *all, uint32_t node)
{
	if (node >= all->len)
		g_array_set_size(all, node + 1);
	return &g_array_index(all, struct comparison, node);
}

static void add_side(struct diff_page *page, enum side which)
{
	const struct diff_side *side = &page->diff->sides[which];
	const GPtrArray *stacks = side->account->stacks->stacks;

	page_tree_use(&page->tree, side->account);
	for (size_t i = 0; i < stacks->len; i++) {
		const struct stack *stack = stacks->pdata[i];
		struct page_node *node;

		if (stack->leaf->origin->event != side->account->columns.events[side->column])
			continue;
		node = node_of_stack(&page->tree, stack);
		add_amount(&node->amount, stack->amount);
		add_to_comparison(page->diff, comparison_at(page->own, node->id), which,
				  stack->leaf->origin, stack->amount);
	}
}

/* Compares each node's total, which includes its callees. */
static GArray *compare_totals(const struct diff_page *page)
{
	GArray *totals = g_array_copy(page->own);

	for (size_t i = page->tree.nodes->values->len; i--;) {
		const struct page_node *node = page_node_at(&page->tree, i);

		add_comparisons(comparison_at(totals, node->parent),
				comparison_at(totals, node->id));
	}
	test_comparisons(page->diff, totals);
	return totals;
}

/*
 * For each node: the distance back to its parent, its frame, its self samples, its old and new
 * figures, and whether the change is significant.
 */
static void write_nodes(FILE *out, const struct diff_page *page)
{
	g_autoptr(GArray) totals = compare_totals(page);

	for (size_t i = 0; i < page->tree.nodes->values->len; i++) {
		const struct page_node *node = page_node_at(&page->tree, i);
		const struct comparison *own = comparison_at(page->own, node->id);

		fprintf(out, "%s%" PRIu32 ",%" PRIu32 ",%" PRIu64 ",%.6g,%.6g,%d", i ? "," : "",
			node->id - node->parent, node->frame, node->amount.samples,
			comparison_figure(page->diff, own, OLD),
			comparison_figure(page->diff, own, NEW),
			comparison_at(totals, node->id)->is_significant);
	}
}

static json_t *cell_json(const struct cell *cell, enum key key)
{
	g_autofree char *number =
		g_strdup_printf(is_address_key(key) ? "0x%" PRIx64 : "%" PRIu64, cell->number);

	if (!cell->is_known)
		return json_string(key == KEY_SYMBOL ? "(unresolved)" : "-");
	return page_text(cell->text ?: number);
}

static json_t *rows_json(const struct diff *diff)
{
	const struct key_list *by = &diff->options->by;
	json_t *rows = json_array();

	for (size_t i = 0; i < MIN(diff->rows->len, MAX_ROWS); i++) {
		const struct diff_row *row = diff->rows->pdata[i];
		json_t *cells = json_array();

		for (size_t k = 0; k < by->count; k++)
			json_array_append_new(
				cells, cell_json(&row->row->cells[by->keys[k]], by->keys[k]));
		json_array_append_new(rows, json_pack("{so so ss so}", "old",
						      page_figure(row->figures[OLD]), "new",
						      page_figure(row->figures[NEW]), "verdict",
						      diff_verdict(row), "cells", cells));
	}
	return rows;
}

static json_t *diff_json(const struct diff *diff)
{
	const struct session_info *info = &diff->sides[NEW].account->session->info;
	json_t *object = json_object(), *keys = json_array(), *sides = json_array();

	for (size_t k = 0; k < diff->options->by.count; k++)
		json_array_append_new(keys, json_string(key_names[diff->options->by.keys[k]]));
	for (enum side side = 0; side < NR_SIDES; side++) {
		g_autofree char *text = describe_diff_side(&diff->sides[side]);

		json_array_append_new(sides, page_text(text));
	}
	json_set(object, "isLinux", json_boolean(is_from_perf(info)));
	json_set(object, "hypervisor", json_string(hypervisor_names(info)->title));
	json_set(object, "basis", json_string(basis_names[diff->basis]));
	json_set(object, "explanation", json_string(explain_diff_figures(diff)));
	json_set(object, "sides", sides);
	json_set(object, "compared", json_integer(diff->compared));
	json_set(object, "significant", json_integer(diff->significant));
	json_set(object, "keys", keys);
	json_set(object, "rows", rows_json(diff));
	json_set(object, "warnings", page_warnings(diff->warnings));
	return object;
}

void write_diff_page_data(FILE *out, const struct diff *diff)
{
	const struct account *old = diff->sides[OLD].account, *new = diff->sides[NEW].account;
	g_autoptr(GArray) own = g_array_new(false, true, sizeof(struct comparison));
	struct diff_page page = { diff, .own = own };
	json_auto_t *data = diff_json(diff);

	page_tree_init(&page.tree);
	page.tree.joins_sessions = true;
	page.tree.has_callers = old->has_stacks && new->has_stacks;
	page.tree.has_processes =
		session_has_processes(old->session) && session_has_processes(new->session);
	add_side(&page, OLD);
	add_side(&page, NEW);
	g_array_set_size(own, page.tree.nodes->values->len + 1);
	json_set(data, "frames", json_incref(page.tree.frames));

	fputc('{', out);
	write_page_members(out, data);
	fputs(",\"nodes\":[", out);
	write_nodes(out, &page);
	fputs("]}", out);
	page_tree_deinit(&page.tree);
}
