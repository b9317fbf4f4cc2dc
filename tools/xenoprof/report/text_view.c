// SPDX-License-Identifier: GPL-2.0-or-later
/* The report for people. */
#include "report/callgraph.h"
#include "report/event_cells.h"
#include "report/key_cells.h"
#include "util/text.h"

static void write_event_line(FILE *out, const struct report *report)
{
	g_autoptr(GString) line = g_string_new(NULL);
	g_autofree char *safe = NULL;

	for (size_t i = 0; i < report->columns.count; i++) {
		uint32_t event = report->columns.events[i];

		g_string_append_printf(line, "%s%s", i ? ", " : "",
				       event_name(report->session, event));
		if (report->session->events[event].period)
			g_string_append_printf(line, " (period %" PRIu64 ")",
					       report->session->events[event].period);
	}
	safe = escape_for_terminal(line->str);
	fprintf(out, "Events:   %s\n", safe);
}

static void write_header(FILE *out, const struct report *report)
{
	const struct session *session = report->session;
	const struct session_info *info = &session->info;
	const struct tally *total = &report->total;
	uint64_t busy = busy_samples(total);
	g_autoptr(GString) line = g_string_new(info->source ?: "unknown");
	g_autofree char *source = NULL;

	if (info->device)
		g_string_append_printf(line, " (%s)", info->device);
	if (info->rate)
		g_string_append_printf(line, " at %" PRIu64 " Hz", info->rate);
	if (info->cpus)
		g_string_append_printf(line, " on %" PRIu64 " CPUs", info->cpus);
	g_string_append_printf(line, " for %.*f s", session->elapsed_ns < 1e9 ? 3 : 1,
			       session->elapsed_ns / 1e9);
	source = escape_for_terminal(line->str);

	fprintf(out, "Source:   %s\n", source);
	if (blind_spot(session))
		fprintf(out, "          %s\n", blind_spot(session));
	if (shows_events(report))
		write_event_line(out, report);
	fprintf(out,
		"Samples:  %" PRIu64 " stored (%" PRIu64 " unresolved), %" PRIu64 " lost, %" PRIu64
		" filtered, of %" PRIu64 " taken\n",
		total->samples, all_unresolved(total), total->lost, total->filtered, total->taken);
	if (report->has_stacks && busy)
		fprintf(out,
			"Stacks:   %.1f%% complete, %.1f%% complete through Xen and the kernel\n",
			percent(busy - total->cut_short, busy),
			percent(busy - total->cut_in_kernel, busy));
	if (report->matched != total->samples)
		fprintf(out, "Selected: %" PRIu64 " of the %" PRIu64 " stored\n", report->matched,
			total->samples);
}

static void write_rows(FILE *out, const struct report *report, bool colour)
{
	const struct event_columns *columns = &report->columns;
	const struct key_list *by = &report->options->by;
	bool side_by_side = columns->count > 1 && !has_key(by, KEY_EVENT);
	const char *title = report->options->hide_idle ? "Hottest symbols" : "Samples";
	const GPtrArray *rows = report->set.rows;
	g_autoptr(Table) table = table_create();

	if (side_by_side) {
		add_event_columns(table, report);
		add_ratio_columns(table, columns);
	} else {
		table_column(table, "Percent", ALIGN_RIGHT);
	}
	table_column(table, "Samples", ALIGN_RIGHT);
	for (size_t k = 0; k < by->count; k++)
		add_key_column(table, by->keys[k]);

	for (size_t i = 0; i < rows->len; i++) {
		const struct row *row = rows->pdata[i];

		add_share_cell(table, row, row_percent(&report->set, row));
		for (size_t column = 1; side_by_side && column < columns->count; column++)
			add_share_cell(table, row, column_percent(columns, row->amounts, column));
		if (side_by_side)
			add_ratio_cells(table, columns, row->amounts);
		table_cell(table, "%" PRIu64, row->samples);
		for (size_t k = 0; k < by->count; k++)
			add_key_cell(table, row, by->keys[k], "");
	}

	if (shows_events(report) || report->options->filter->events)
		fprintf(out,
			"\n%s (100%% is all of an event that was stored; samples weigh by their period)\n",
			title);
	else
		fprintf(out, "\n%s (100%% is all %" PRIu64 " stored samples, idle included)\n",
			title, report->total.samples);
	table_write(table, out, colour);
	if (report->omitted_rows)
		fprintf(out, "... and %zu more rows; see %s\n", report->omitted_rows,
			report->options->threshold ? "--threshold and --limit" : "--limit 0");
}

void write_text(FILE *out, const struct report *report, bool colour)
{
	write_header(out, report);
	if (!report->total.taken && !is_metered(report))
		return;
	write_domains(out, report, colour);
	if (report->graph && report->has_stacks)
		write_callgraph(out, report, colour);
	else
		write_rows(out, report, colour);
}
