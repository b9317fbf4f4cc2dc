// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables of domains in the text report. */
#include "report/event_cells.h"
#include "report/report.h"

/* Without a rate there is no telling how many CPUs, so it is a share of the samples. */
static void usage_cell(struct table *table, const struct account *account, uint64_t samples)
{
	double cpus = cpus_worth(account, samples);

	if (cpus >= 0)
		table_cell(table, "%.2f", cpus);
	else
		table_cell(table, "%.1f%%", percent(samples, account->total.taken));
	table_style(table, samples ? NULL : STYLE_DIM);
}

static void add_sampled_cells(struct table *table, const struct account *account,
			      const struct domain_entry *entry)
{
	const struct tally *tally = &entry->tally;

	/* Of the idle domain's lost samples, it is not known which were work. */
	usage_cell(table, account,
		   entry->domain->domid == IDLE_DOMID ? tally->modes[MODE_XEN] : busy_taken(tally));
	for (enum mode mode = 0; mode < MODE_IDLE; mode++)
		usage_cell(table, account, tally->modes[mode]);
}

/* Only cycles and time tell how a domain's time was split. */
static bool splits_time(const struct account *account)
{
	const char *kind = account->session->events[account->columns.events[0]].kind;

	return kind && (g_str_has_suffix(kind, "cycles") || g_str_has_suffix(kind, "clock"));
}

static void add_metered_cells(struct table *table, const struct account *account,
			      const struct domain_entry *entry)
{
	const double *weights = entry->tally.mode_weights;
	double work = weights[MODE_XEN] + weights[MODE_KERNEL] + weights[MODE_USER];
	double cpus = cpus_for(account, entry->tally.awake_ns);

	table_cell(table, "%.2f", cpus);
	for (enum mode mode = 0; mode < MODE_IDLE; mode++) {
		if (!work)
			table_cell(table, "-");
		else if (splits_time(account))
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

static void add_account(struct table *table, const struct account *account,
			const struct domain_entry *entry)
{
	const struct domain *domain = entry->domain;
	const struct tally *tally = &entry->tally;

	name_cell(table, domain);
	if (domain->domid == IDLE_DOMID || domain->domid == UNATTACHED_DOMID)
		table_cell(table, "-");
	else
		table_cell(table, "%" PRIu32, domain->domid);
	table_cell(table, "%s", domain_type_title(domain) ?: "-");
	table_cell(table, "%" PRIu64, tally->samples - tally->modes[MODE_IDLE]);

	if (is_metered(account))
		add_metered_cells(table, account, entry);
	else
		add_sampled_cells(table, account, entry);
	if (account->total.lost)
		table_cell(table, "%" PRIu64, tally->lost);
	if (account->total.filtered)
		table_cell(table, "%" PRIu64, tally->filtered);
}

static void write_time(FILE *out, const struct account *account, bool colour)
{
	uint64_t idle = account->total.modes[MODE_IDLE];
	double idle_cpus = is_metered(account) ? cpus_for(account, account->total.asleep_ns) :
						 cpus_worth(account, idle);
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
	if (account->total.lost)
		table_column(table, "Lost", ALIGN_RIGHT);
	if (account->total.filtered)
		table_column(table, "Filtered", ALIGN_RIGHT);

	for (size_t i = 0; i < account->entries->len; i++)
		if (account_entry(account, i)->is_shown)
			add_account(table, account, account_entry(account, i));

	if (has_cpus)
		print_prose(out, "\nTime by domain (1.00 is one CPU, all of the time%s)",
			    is_metered(account) && !splits_time(account) ?
				    "; percentages are of the first event" :
				    "");
	else
		print_prose(out, "\nTime by domain");
	table_write(table, out, colour);
	if (has_cpus)
		print_prose(out, "Idle: %.2f CPUs, %" PRIu64 " samples", idle_cpus, idle);
	else
		print_prose(out, "Idle: %.1f%%, %" PRIu64 " samples",
			    percent(idle, account->total.taken), idle);
}

static void write_events(FILE *out, const struct account *account, bool colour)
{
	const struct event_columns *columns = &account->columns;
	g_autoptr(Table) table = table_create();

	table_column(table, "Domain", ALIGN_LEFT);
	add_event_columns(table, account);
	add_ratio_columns(table, columns);
	for (size_t i = 0; i < account->entries->len; i++) {
		const struct domain_entry *entry = account_entry(account, i);

		if (!entry->is_shown || !entry->amounts)
			continue;
		name_cell(table, entry->domain);
		for (size_t column = 0; column < columns->count; column++)
			add_count_cell(table, entry->amounts[column].weight);
		add_ratio_cells(table, columns, entry->amounts);
	}
	print_prose(out, "\nEvents by domain (estimated from the samples)");
	table_write(table, out, colour);
}

void write_domains(FILE *out, const struct account *account, bool colour)
{
	write_time(out, account, colour);
	if (shows_events(account))
		write_events(out, account, colour);
}
