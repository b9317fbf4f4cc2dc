// SPDX-License-Identifier: GPL-2.0-or-later
/* The report as text. */
#include "report/report.h"
#include "account/findings.h"
#include "report/event_cells.h"
#include "report/key_cells.h"
#include "util/quantity.h"
#include "util/text.h"

#define ROWS_AHEAD 4

static void write_event_line(FILE *out, const struct account *account)
{
	g_autoptr(GString) line = g_string_new(NULL);
	g_autofree char *safe = NULL;

	for (size_t i = 0; i < account->columns.count; i++) {
		uint32_t event = account->columns.events[i];

		g_string_append_printf(line, "%s%s", i ? ", " : "",
				       event_name(account->session, event));
		if (account->session->events[event].period)
			g_string_append_printf(line, " (period %" PRIu64 ")",
					       account->session->events[event].period);
	}
	safe = escape_for_terminal(line->str);
	print_prose(out, "Events:   %s", safe);
}

char *describe_time(const struct session *session)
{
	g_autofree char *since = format_moment(session->since_ns, "%F %T");
	g_autofree char *until = format_moment(session->until_ns, "%F %T %Z");
	g_autofree char *missing = format_duration(session_missing_ns(session) / 1e9);
	const size_t date = strlen("YYYY-MM-DD ");
	GString *text;

	if (!session->info.started_ns && !is_windowed(session->window))
		return NULL;
	text = g_string_new(NULL);
	if (session->info.started_ns)
		g_string_printf(text, "%s to %s", since,
				until + (strncmp(since, until, date) ? 0 : date));
	else
		g_string_printf(text, "+%g s to +%g s", session->since_ns / 1e9,
				session->until_ns / 1e9);
	if (session->parts->len > 1)
		g_string_append_printf(text, ", in %u sessions", session->parts->len);
	if (session->gaps->len)
		g_string_append_printf(text, "; %s not recorded, in %u gap%s", missing,
				       session->gaps->len, session->gaps->len > 1 ? "s" : "");
	return g_string_free(text, false);
}

static void write_header(FILE *out, const struct account *account)
{
	const struct session *session = account->session;
	const struct session_info *info = &session->info;
	const struct tally *total = &account->total;
	uint64_t unwound = unwound_samples(total);
	g_autoptr(GString) line = g_string_new(info->source ?: "unknown");
	g_autofree char *source = NULL, *blind_spots = describe_blind_spots(info);
	g_autofree char *time = session->live ? NULL : describe_time(session);

	if (info->device)
		g_string_append_printf(line, " (%s)", info->device);
	if (info->rate)
		g_string_append_printf(line, " at %" PRIu64 " Hz", info->rate);
	if (falls_short_of_rate(account->ledger))
		g_string_append_printf(line, " (it reached only %.0f Hz)",
				       achieved_rate(account->ledger));
	if (info->cpus)
		g_string_append_printf(line, " on %" PRIu64 " CPUs", info->cpus);
	g_string_append_printf(line, " for %.*f s", session->elapsed_ns < 1e9 ? 3 : 1,
			       session->elapsed_ns / 1e9);
	source = escape_for_terminal(line->str);

	print_prose(out, "Source:   %s", source);
	if (blind_spots)
		print_prose(out, "          %s", blind_spots);
	if (time)
		print_prose(out, "Time:     %s", time);
	if (shows_events(account))
		write_event_line(out, account);
	print_prose(out,
		    "Samples:  %" PRIu64 " stored (%" PRIu64 " unresolved), %" PRIu64
		    " lost, %" PRIu64 " filtered, of %" PRIu64 " taken",
		    total->samples, all_unresolved(total), total->lost, total->filtered,
		    total->taken);
	if (account->has_stacks && unwound)
		print_prose(out, "Stacks:   %.1f%% complete, %.1f%% complete through %sthe kernel",
			    percent(unwound - total->cut_short, unwound),
			    percent(unwound - total->cut_in_kernel, unwound),
			    is_from_perf(info) ? "" : "Xen and ");
	if (!isnan(profiler_cpus(account)))
		print_prose(out, "Profiler: %.2f CPUs of dom0's%s", profiler_cpus(account),
			    account->hides_own_rows ? "; its rows are under --process xenoprof" :
						      "");
	else if (account->hides_own_rows)
		print_prose(out, "Profiler: its rows are under --process xenoprof");
	if (account->matched != total->samples)
		print_prose(out, "Selected: %" PRIu64 " of the %" PRIu64 " stored",
			    account->matched, total->samples);
}

static void write_rows(FILE *out, const struct account *account, bool colour)
{
	const struct event_columns *columns = &account->columns;
	const struct key_list *by = &account->options->by;
	bool side_by_side = columns->count > 1 && !keys_contain(by, KEY_EVENT);
	const char *title = account->options->hide_idle ? "Hottest symbols" : "Samples";
	const GPtrArray *rows = account->set.rows;
	g_autoptr(Table) table = table_create();

	if (side_by_side) {
		add_event_columns(table, account);
		add_ratio_columns(table, columns);
	} else {
		table_column(table, "Percent", ALIGN_RIGHT);
	}
	table_column(table, "Samples", ALIGN_RIGHT);
	if (keys_contain(by, KEY_TIME))
		table_column(table, "CPUs", ALIGN_RIGHT);
	if (has_runstate_rows(account)) {
		table_column(table, "Waiting", ALIGN_RIGHT);
		table_column(table, "Blocked", ALIGN_RIGHT);
	}
	for (size_t k = 0; k < by->count; k++)
		add_key_column(table, by->keys[k]);

	for (size_t i = 0; i < rows->len; i++) {
		const struct row *row = rows->pdata[i];

		/* Sorted rows are scattered in memory. */
		PREFETCH(rows->pdata[MIN(i + ROWS_AHEAD, rows->len - 1)],
			 sizeof(*row) + sizeof(*row->amounts));
		add_share_cell(table, row, row_percent(&account->set, row));
		for (size_t column = 1; side_by_side && column < columns->count; column++)
			add_share_cell(table, row, column_percent(columns, row->amounts, column));
		if (side_by_side)
			add_ratio_cells(table, columns, row->amounts);
		table_cell(table, "%" PRIu64, row->samples);
		if (keys_contain(by, KEY_TIME))
			add_cpus_cell(table, account, row->cpus);
		if (has_runstate_rows(account)) {
			add_figure_cell(table, row->waiting);
			add_figure_cell(table, row->blocked);
		}
		for (size_t k = 0; k < by->count; k++)
			add_key_cell(table, row, by->keys[k], "");
	}

	if (shows_events(account) || account->options->filter->events)
		print_prose(
			out,
			"\n%s (100%% is all of an event that was stored; samples weigh by their period)",
			title);
	else if (!samples_weigh_alike(account))
		print_prose(out, "\n%s (100%% is " WEIGHED_WHOLE ")", title);
	else
		print_prose(out, "\n%s (100%% is all %" PRIu64 " stored samples, idle included)",
			    title, account->total.samples);
	table_write(table, out, colour);
	if (account->omitted_rows)
		print_prose(out, "... and %zu more rows; see %s", account->omitted_rows,
			    account->options->threshold ? "--threshold and --limit" : "--limit 0");
}

static void write_how_to_get_names(FILE *out, const struct account *account)
{
	const struct domain *domain =
		account->options->splits_unnamed ? find_unnamed_user_time(account) : NULL;

	if (domain && !is_from_perf(&account->session->info))
		print_prose(out, "To name the processes and programs in %s, record with --inspect.",
			    domain->name);
}

/* A command stays on one line, so that it can be copied. */
static void write_findings(FILE *out, const GArray *findings)
{
	for (size_t i = 0; findings && i < findings->len; i++) {
		const struct finding *finding = &g_array_index(findings, struct finding, i);
		g_autofree char *command = escape_for_terminal(finding->command);

		print_prose(out, "%s", finding->text);
		fprintf(out, "  More: %s\n%s", command, i + 1 == findings->len ? "\n" : "");
	}
}

void write_text(FILE *out, const struct account *account, const GArray *findings, bool colour)
{
	write_findings(out, findings);
	write_header(out, account);
	if (account->options->with_waits) {
		write_waits(out, account, colour);
		return;
	}
	if (!account->total.taken && !account->ledger->is_metered && !account->vcpus->known_ns)
		return;
	write_domains(out, account, colour);
	if (account->graph && account->has_stacks)
		write_callgraph(out, account, colour);
	else
		write_rows(out, account, colour);
	write_how_to_get_names(out, account);
}
