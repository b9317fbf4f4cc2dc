// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables of domains in the text report. */
#include "report/event_cells.h"
#include "report/report.h"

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

static void add_sampled_cells(struct table *table, const struct report *report,
			      const struct account *account)
{
	const struct tally *tally = &account->tally;

	/* Of the idle domain's lost samples, it is not known which were work. */
	usage_cell(table, report,
		   account->domain->domid == IDLE_DOMID ? tally->modes[MODE_XEN] :
							  busy_taken(tally));
	for (enum mode mode = 0; mode < MODE_IDLE; mode++)
		usage_cell(table, report, tally->modes[mode]);
}

/* Only cycles and time tell how a domain's time was split. */
static bool splits_time(const struct report *report)
{
	const char *kind = report->session->events[report->columns.events[0]].kind;

	return kind && (g_str_has_suffix(kind, "cycles") || g_str_has_suffix(kind, "clock"));
}

static void add_metered_cells(struct table *table, const struct report *report,
			      const struct account *account)
{
	const double *weights = account->tally.mode_weights;
	double work = weights[MODE_XEN] + weights[MODE_KERNEL] + weights[MODE_USER];
	double cpus = cpus_for(report, account->tally.awake_ns);

	table_cell(table, "%.2f", cpus);
	for (enum mode mode = 0; mode < MODE_IDLE; mode++) {
		if (!work)
			table_cell(table, "-");
		else if (splits_time(report))
			table_cell(table, "%.2f", cpus * weights[mode] / work);
		else
			table_cell(table, "%.0f%%", 100 * weights[mode] / work);
		table_style(table, weights[mode] ? NULL : STYLE_DIM);
	}
}

static void name_cell(struct table *table, const struct domain *domain)
{
	table_cell(table, "%s", domain_title(domain->domid, domain->name));
}

static void add_account(struct table *table, const struct report *report,
			const struct account *account)
{
	const struct domain *domain = account->domain;
	const struct tally *tally = &account->tally;

	name_cell(table, domain);
	if (domain->domid == IDLE_DOMID || domain->domid == UNATTACHED_DOMID)
		table_cell(table, "-");
	else
		table_cell(table, "%" PRIu32, domain->domid);
	table_cell(table, "%s", domain_type_names[domain->type] ?: "-");
	table_cell(table, "%" PRIu64, tally->samples - tally->modes[MODE_IDLE]);

	if (is_metered(report))
		add_metered_cells(table, report, account);
	else
		add_sampled_cells(table, report, account);
	if (report->total.lost)
		table_cell(table, "%" PRIu64, tally->lost);
	if (report->total.filtered)
		table_cell(table, "%" PRIu64, tally->filtered);
}

static void write_time(FILE *out, const struct report *report, bool colour)
{
	uint64_t idle = report->total.modes[MODE_IDLE];
	double idle_cpus = is_metered(report) ? cpus_for(report, report->total.asleep_ns) :
						cpus_worth(report, idle);
	bool has_cpus = idle_cpus >= 0;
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

	fputs("\nTime by domain", out);
	if (has_cpus)
		fprintf(out, " (1.00 is one CPU, all of the time%s)",
			is_metered(report) && !splits_time(report) ?
				"; percentages are of the first event" :
				"");
	fputc('\n', out);
	table_write(table, out, colour);
	if (has_cpus)
		fprintf(out, "Idle: %.2f CPUs, %" PRIu64 " samples\n", idle_cpus, idle);
	else
		fprintf(out, "Idle: %.1f%%, %" PRIu64 " samples\n",
			percent(idle, report->total.taken), idle);
}

static void write_events(FILE *out, const struct report *report, bool colour)
{
	const struct event_columns *columns = &report->columns;
	g_autoptr(Table) table = table_create();

	table_column(table, "Domain", ALIGN_LEFT);
	add_event_columns(table, report);
	add_ratio_columns(table, columns);
	for (size_t i = 0; i < report->accounts->len; i++) {
		const struct account *account = report_account(report, i);

		if (!account->is_shown || !account->amounts)
			continue;
		name_cell(table, account->domain);
		for (size_t column = 0; column < columns->count; column++)
			add_count_cell(table, account->amounts[column].weight);
		add_ratio_cells(table, columns, account->amounts);
	}
	fputs("\nEvents by domain (estimated from the samples)\n", out);
	table_write(table, out, colour);
}

void write_domains(FILE *out, const struct report *report, bool colour)
{
	write_time(out, report, colour);
	if (shows_events(report))
		write_events(out, report, colour);
}
