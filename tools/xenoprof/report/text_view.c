// SPDX-License-Identifier: GPL-2.0-or-later
/* The report for people. */
#include "report/report.h"
#include "report/table.h"
#include "util/text.h"

#define HOT_PERCENT 5
#define WARM_PERCENT 0.5

static void write_header(FILE *out, const struct report *report)
{
	const struct session *session = report->session;
	const struct session_info *info = &session->info;
	const struct tally *total = &report->total;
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
	fprintf(out,
		"Samples:  %" PRIu64 " stored (%" PRIu64 " unresolved), %" PRIu64 " lost, %" PRIu64
		" filtered, of %" PRIu64 " taken\n",
		total->samples, total->unresolved[MODE_XEN] + total->unresolved[MODE_KERNEL],
		total->lost, total->filtered, total->taken);
	if (report->matched != total->samples)
		fprintf(out, "Selected: %" PRIu64 " of the %" PRIu64 " stored\n", report->matched,
			total->samples);
}

/* Without a rate there is no telling how many CPUs, so it is a share of the samples. */
static void usage_cell(struct table *table, const struct report *report, uint64_t samples)
{
	double cpus = cpus_worth(report, samples);

	if (cpus >= 0)
		table_cell(table, "%.2f", cpus);
	else
		table_cell(table, "%.1f%%", percent(samples, report->total.taken));
	table_style(table, samples ? NULL : STYLE_DIM);
}

static void add_account(struct table *table, const struct report *report,
			const struct account *account)
{
	const struct domain *domain = account->domain;
	const struct tally *tally = &account->tally;

	if (domain->domid == IDLE_DOMID)
		table_cell(table, "(Xen itself)");
	else
		table_cell(table, "%s", domain->name);
	if (domain->domid == IDLE_DOMID || domain->domid == UNATTACHED_DOMID)
		table_cell(table, "-");
	else
		table_cell(table, "%" PRIu32, domain->domid);
	table_cell(table, "%s", domain_type_names[domain->type] ?: "-");
	table_cell(table, "%" PRIu64, tally->samples - tally->modes[MODE_IDLE]);

	/* Of the idle domain's lost samples, it is not known which were work. */
	usage_cell(table, report,
		   domain->domid == IDLE_DOMID ? tally->modes[MODE_XEN] :
						 tally->taken - tally->modes[MODE_IDLE]);
	for (enum mode mode = 0; mode < MODE_IDLE; mode++)
		usage_cell(table, report, tally->modes[mode]);
	if (report->total.lost)
		table_cell(table, "%" PRIu64, tally->lost);
	if (report->total.filtered)
		table_cell(table, "%" PRIu64, tally->filtered);
}

static void write_domains(FILE *out, const struct report *report, bool colour)
{
	uint64_t idle = report->total.modes[MODE_IDLE];
	bool has_cpus = cpus_worth(report, 0) >= 0;
	g_autoptr(Table) table = table_create();

	table_column(table, "Domain", ALIGN_LEFT);
	table_column(table, "ID", ALIGN_RIGHT);
	table_column(table, "Type", ALIGN_LEFT);
	table_column(table, "Samples", ALIGN_RIGHT);
	table_column(table, has_cpus ? "CPUs" : "Share", ALIGN_RIGHT);
	table_column(table, "Xen", ALIGN_RIGHT);
	table_column(table, "Kernel", ALIGN_RIGHT);
	table_column(table, "User", ALIGN_RIGHT);
	if (report->total.lost)
		table_column(table, "Lost", ALIGN_RIGHT);
	if (report->total.filtered)
		table_column(table, "Filtered", ALIGN_RIGHT);

	for (size_t i = 0; i < report->accounts->len; i++)
		if (report_account(report, i)->is_shown)
			add_account(table, report, report_account(report, i));

	fprintf(out, "\nTime by domain%s\n", has_cpus ? " (1.00 is one CPU, all of the time)" : "");
	table_write(table, out, colour);
	if (has_cpus)
		fprintf(out, "Idle: %.2f CPUs, %" PRIu64 " samples\n", cpus_worth(report, idle),
			idle);
	else
		fprintf(out, "Idle: %.1f%%, %" PRIu64 " samples\n",
			percent(idle, report->total.taken), idle);
}

static void key_column(struct table *table, enum key key)
{
	static const char *const titles[NR_KEYS] = {
		[KEY_VCPU] = "vCPU", [KEY_CPU] = "CPU", [KEY_PID] = "PID"
	};
	g_autofree char *title = g_strdup(key_names[key]);

	*title = g_ascii_toupper(*title);
	table_column(table, titles[key] ?: title, titles[key] ? ALIGN_RIGHT : ALIGN_LEFT);
}

static void key_cell(struct table *table, const struct row *row, enum key key)
{
	const struct cell *cell = &row->cells[key];

	if (!cell->is_known) {
		table_cell(table, key == KEY_SYMBOL ? "(unresolved)" : "-");
		table_style(table, STYLE_DIM);
	} else if (key == KEY_DOMAIN && cell->number == IDLE_DOMID && !row->is_idle &&
		   row->cells[KEY_MODE].is_known) {
		table_cell(table, "(Xen itself)");
	} else if (key == KEY_SYMBOL && row->cells[KEY_ADDRESS].is_known && !row->is_idle) {
		table_cell(table, "%s+0x%" PRIx64, cell->text, row->offset);
	} else if (cell->text) {
		table_cell(table, "%s", cell->text);
	} else {
		table_cell(table, key == KEY_ADDRESS ? "%016" PRIx64 : "%" PRIu64, cell->number);
	}
}

static void write_rows(FILE *out, const struct report *report, bool colour)
{
	const struct key_list *by = &report->options->by;
	const GPtrArray *rows = report->set.rows;
	g_autoptr(Table) table = table_create();

	table_column(table, "Percent", ALIGN_RIGHT);
	table_column(table, "Samples", ALIGN_RIGHT);
	for (size_t k = 0; k < by->count; k++)
		key_column(table, by->keys[k]);

	for (size_t i = 0; i < rows->len; i++) {
		const struct row *row = rows->pdata[i];
		double share = row_percent(report, row);

		table_cell(table, "%.2f%%", share);
		table_style(table, row->is_idle		 ? STYLE_DIM :
				   share >= HOT_PERCENT	 ? STYLE_RED :
				   share >= WARM_PERCENT ? STYLE_GREEN :
							   NULL);
		table_cell(table, "%" PRIu64, row->samples);
		for (size_t k = 0; k < by->count; k++)
			key_cell(table, row, by->keys[k]);
	}

	fprintf(out, "\n%s (100%% is all %" PRIu64 " stored samples, idle included)\n",
		report->options->hide_idle ? "Hottest symbols" : "Samples", report->total.samples);
	table_write(table, out, colour);
	if (report->omitted_rows)
		fprintf(out, "... and %zu more rows; see %s\n", report->omitted_rows,
			report->options->threshold ? "--threshold and --limit" : "--limit 0");
}

void write_text(FILE *out, const struct report *report, bool colour)
{
	write_header(out, report);
	if (!report->total.taken)
		return;
	write_domains(out, report, colour);
	write_rows(out, report, colour);
}
