// SPDX-License-Identifier: GPL-2.0-or-later
/* The call graph as text: each function, and under it its callers and its callees. */
#include "report/report.h"
#include "report/key_cells.h"

static void add_keys(struct table *table, const struct key_list *by, const struct row *row,
		     const char *arrow)
{
	for (size_t k = 0; k < by->count; k++) {
		add_key_cell(table, row, by->keys[k], k + 1 == by->count ? arrow : "");
		if (!*arrow)
			table_style(table, STYLE_BOLD);
	}
}

static void add_empty_cells(struct table *table, size_t count)
{
	while (count--)
		table_text(table, "");
}

static void add_calls(struct table *table, const struct account *account,
		      const struct graph_node *node, enum direction direction)
{
	const char *arrow = direction == CALLERS ? "  <- " : "  -> ";
	const struct key_list *by = &account->options->by;
	const GPtrArray *calls = node->calls[direction];
	size_t count = MIN(calls->len, account->options->call_limit ?: SIZE_MAX);

	/* Each pointer on the way to a row is a cache miss, so prefetch them level by level. */
	for (size_t i = 0; i < count; i++)
		__builtin_prefetch(calls->pdata[i]);
	for (size_t i = 0; i < count; i++)
		for (size_t k = 0; k < by->count; k++)
			__builtin_prefetch(&((struct call *)calls->pdata[i])
						    ->ends[direction]
						    ->row->cells[by->keys[k]]);

	for (size_t i = 0; i < count; i++) {
		const struct call *call = calls->pdata[i];

		add_empty_cells(table, 2);
		table_cell(table, "%.1f%%", call_percent(node, call));
		table_cell(table, "%" PRIu64, call->amount.samples);
		add_keys(table, by, call->ends[direction]->row, arrow);
	}
	if (count < calls->len) {
		add_empty_cells(table, 3 + by->count);
		table_cell(table, "%s%zu more", arrow, calls->len - count);
		table_style(table, STYLE_DIM);
	}
}

void write_callgraph(FILE *out, const struct account *account, bool colour)
{
	const struct key_list *by = &account->options->by;
	const struct callgraph *graph = account->graph;
	g_autoptr(Table) table = table_create();

	table_column(table, "Total", ALIGN_RIGHT);
	table_column(table, "Self", ALIGN_RIGHT);
	table_column(table, "Share", ALIGN_RIGHT);
	table_column(table, "Samples", ALIGN_RIGHT);
	table_optional(table);
	for (size_t k = 0; k < by->count; k++) {
		add_key_column(table, by->keys[k]);
		if (by->keys[k] == KEY_IMAGE && k + 1 < by->count)
			table_optional(table);
	}

	for (size_t i = 0; i < graph->shown->len; i++) {
		const struct graph_node *node = graph->shown->pdata[i];

		if (i)
			add_empty_cells(table, 4 + by->count);
		add_share_cell(table, node->row, graph_percent(account, node->total));
		add_share_cell(table, node->row, graph_percent(account, node->row->amounts[0]));
		add_empty_cells(table, 1);
		table_cell(table, "%" PRIu64, node->total.samples);
		add_keys(table, by, node->row, "");
		add_calls(table, account, node, CALLERS);
		add_calls(table, account, node, CALLEES);
	}

	if (!shows_events(account) && !samples_weigh_alike(account))
		print_prose(out, "\nCall graph (100%% is " WEIGHED_WHOLE ")");
	else
		print_prose(out, "\nCall graph (100%% is all %" PRIu64 " stored samples%s)",
			    account->columns.totals[0].samples,
			    shows_events(account) ? " of the first event" : ", idle included");
	print_prose(
		out,
		"<- marks a caller and -> a callee, each with its share of the function's total");
	table_write(table, out, colour);
	if (graph->omitted)
		print_prose(out, "... and %zu more functions; see %s", graph->omitted,
			    account->options->threshold ? "--threshold and --limit" : "--limit 0");
}
