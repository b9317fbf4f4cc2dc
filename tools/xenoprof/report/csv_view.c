// SPDX-License-Identifier: GPL-2.0-or-later
/* The rows for spreadsheets, under the names that JSON gives their fields. */
#include "report/report.h"
#include "util/text.h"

static void write_cell(FILE *out, const struct cell *cell, enum key key)
{
	g_autofree char *text = cell->text ? escape_for_csv(cell->text) : NULL;

	if (text)
		fprintf(out, "%s,", text);
	if (!cell->is_known)
		fputc(',', out);
	else if (key == KEY_TIME)
		fprintf(out, "%.3f,", cell->number / 1e9);
	else if (!text || key == KEY_DOMAIN)
		fprintf(out, is_address_key(key) ? "0x%" PRIx64 "," : "%" PRIu64 ",", cell->number);
}

static void write_event_titles(FILE *out, const struct account *account)
{
	for (size_t i = 0; i < account->columns.count; i++) {
		g_autofree char *name =
			escape_for_csv(event_name(account->session, account->columns.events[i]));

		fprintf(out, ",%s", name);
	}
	for (size_t i = 0; i < account->columns.nr_ratios; i++)
		fprintf(out, ",%s", account->columns.ratios[i].ratio->field);
}

static void write_event_cells(FILE *out, const struct event_columns *columns, const struct row *row)
{
	for (size_t i = 0; i < columns->count; i++)
		fprintf(out, ",%lld", whole_count(row->amounts[i].weight));
	for (size_t i = 0; i < columns->nr_ratios; i++) {
		double value = column_ratio(&columns->ratios[i], row->amounts);

		fputc(',', out);
		if (value >= 0)
			fprintf(out, "%.4f", value);
	}
}

void write_key_titles(FILE *out, const struct key_list *by, const char *prefix)
{
	for (size_t k = 0; k < by->count; k++) {
		fprintf(out, "%s%s,", prefix, key_names[by->keys[k]]);
		if (by->keys[k] == KEY_DOMAIN)
			fprintf(out, "%sdomid,", prefix);
	}
}

void write_keys(FILE *out, const struct key_list *by, const struct row *row)
{
	for (size_t k = 0; k < by->count; k++)
		write_cell(out, &row->cells[by->keys[k]], by->keys[k]);
}

static void write_relation(FILE *out, const struct account *account, const struct graph_node *node,
			   const char *relation, const struct graph_node *other,
			   struct amount amount)
{
	write_keys(out, &account->options->by, node->row);
	fprintf(out, "%s,", relation);
	write_keys(out, &account->options->by, other->row);
	fprintf(out, "%" PRIu64 ",%.2f\n", amount.samples, graph_percent(account, amount));
}

static void write_node(FILE *out, const struct account *account, const struct graph_node *node)
{
	write_relation(out, account, node, "total", node, node->total);
	write_relation(out, account, node, "self", node, node->row->amounts[0]);
	for (enum direction direction = 0; direction < NR_DIRECTIONS; direction++) {
		for (size_t i = 0; i < node->calls[direction]->len; i++) {
			const struct call *call = node->calls[direction]->pdata[i];

			write_relation(out, account, node,
				       direction == CALLERS ? "caller" : "callee",
				       call->ends[direction], call->amount);
		}
	}
}

static void write_graph(FILE *out, const struct account *account)
{
	write_key_titles(out, &account->options->by, "");
	fputs("relation,", out);
	write_key_titles(out, &account->options->by, "other_");
	fputs("samples,percent\n", out);
	for (size_t i = 0; i < account->graph->shown->len; i++)
		write_node(out, account, account->graph->shown->pdata[i]);
}

static void write_rows(FILE *out, const struct account *account)
{
	const struct key_list *by = &account->options->by;

	write_key_titles(out, by, "");
	fputs(keys_contain(by, KEY_TIME) ? "samples,percent,seconds,cpus" : "samples,percent", out);
	if (has_runstate_rows(account))
		fputs(",waiting,blocked", out);
	if (shows_events(account))
		write_event_titles(out, account);
	fputc('\n', out);

	for (size_t i = 0; i < account->set.rows->len; i++) {
		const struct row *row = account->set.rows->pdata[i];

		write_keys(out, by, row);
		fprintf(out, "%" PRIu64 ",%.2f", row->samples, row_percent(&account->set, row));
		if (keys_contain(by, KEY_TIME))
			fprintf(out, isnan(row->cpus) ? ",%g," : ",%g,%.4f", row->seconds,
				row->cpus);
		if (has_runstate_rows(account))
			fprintf(out, isnan(row->waiting) ? ",," : ",%.4f,%.4f", row->waiting,
				row->blocked);
		if (shows_events(account))
			write_event_cells(out, &account->columns, row);
		fputc('\n', out);
	}
}

void write_csv(FILE *out, const struct account *account)
{
	if (account->options->with_waits)
		write_waits_csv(out, account);
	else if (account->graph)
		write_graph(out, account);
	else
		write_rows(out, account);
}
