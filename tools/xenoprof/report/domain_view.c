// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables of domains in the text report. */
#include "report/event_cells.h"
#include "report/report.h"

char *format_cpus(const struct account *account, double cpus)
{
	if (isnan(cpus))
		return g_strdup(UNKNOWN_FIGURE);
	return account->ledger->knows_time ? g_strdup_printf("%.2f", cpus) :
					     g_strdup_printf("%.1f%%", 100 * cpus);
}

void add_cpus_cell(struct table *table, const struct account *account, double cpus)
{
	g_autofree char *text = format_cpus(account, cpus);

	table_text(table, text);
	table_style(table, cpus > 0 ? NULL : STYLE_DIM);
}

void add_figure_cell(struct table *table, double figure)
{
	table_cell(table, isnan(figure) ? "-" : "%.2f", figure);
	table_style(table, figure > 0 ? NULL : STYLE_DIM);
}

static void add_mode_cell(struct table *table, const struct account *account,
			  const struct domain_entry *entry, enum mode mode)
{
	if (account->ledger->splits_time || isnan(mode_percent(entry, mode)))
		add_cpus_cell(table, account, entry->use.modes[mode]);
	else
		table_cell(table, "%.0f%%", mode_percent(entry, mode));
}

static void name_cell(struct table *table, const struct domain *domain)
{
	table_cell(table, "%s", domain_title(domain->domid, domain->name));
}

static bool shows_unsampled(const struct account *account)
{
	for (size_t i = 0; account->ledger->splits_time && i < account->entries->len; i++)
		if (account_entry(account, i)->is_shown &&
		    account_entry(account, i)->use.unknown >= 2 * NEGLIGIBLE_CPUS)
			return true;
	return false;
}

static bool shows_backends(const struct account *account)
{
	return account->ledger->knows_time && account->backend_work->values->len;
}

static void add_entry(struct table *table, const struct account *account,
		      const struct domain_entry *entry, bool with_unsampled)
{
	const struct domain *domain = entry->domain;

	name_cell(table, domain);
	if (domain->domid == IDLE_DOMID || domain->domid == UNATTACHED_DOMID)
		table_cell(table, "-");
	else
		table_cell(table, "%" PRIu32, domain->domid);
	table_cell(table, "%s", domain_type_title(domain) ?: "-");
	table_cell(table, "%" PRIu64, busy_samples(&entry->tally));

	add_cpus_cell(table, account, entry->use.cpus);
	for (enum mode mode = has_hypervisor(account) ? MODE_XEN : MODE_KERNEL; mode < MODE_IDLE;
	     mode++)
		add_mode_cell(table, account, entry, mode);
	if (with_unsampled)
		add_cpus_cell(table, account, entry->use.unknown);
	for (enum runstate i = RUNSTATE_WAITING; account->vcpus->known_ns && i <= RUNSTATE_BLOCKED;
	     i++)
		add_figure_cell(table, runstate_vcpus(account->vcpus, WHOLE_WINDOW, domain, i));
	if (shows_backends(account))
		add_figure_cell(table, domain->domid == IDLE_DOMID ? NAN : entry->backend_cpus);
	if (account->total.lost)
		table_cell(table, "%" PRIu64, entry->tally.lost);
	if (account->total.filtered)
		table_cell(table, "%" PRIu64, entry->tally.filtered);
}

/* The other domains, idle and unaccounted time, with which the table adds up to the host. */
static void write_rest(FILE *out, const struct account *account)
{
	const struct ledger *ledger = account->ledger;
	g_autofree char *idle = format_cpus(account, ledger->whole.idle);
	double others = hidden_cpus(account);

	if (others >= NEGLIGIBLE_CPUS && ledger->knows_time)
		print_prose(out, "Other domains: %.2f CPUs", others);
	if (isnan(ledger->whole.idle))
		print_prose(out, "Idle: unknown");
	else
		print_prose(out, "Idle: %s%s, %" PRIu64 " samples", idle,
			    ledger->knows_time ? " CPUs" : "", account->total.modes[MODE_IDLE]);
	if (ledger->whole.unaccounted >= NEGLIGIBLE_CPUS)
		print_prose(out, "Unaccounted: %.2f CPUs, %s", ledger->whole.unaccounted,
			    explain_unaccounted(account));
}

static void write_time(FILE *out, const struct account *account, bool colour)
{
	const struct ledger *ledger = account->ledger;
	bool with_unsampled = shows_unsampled(account);
	g_autoptr(Table) table = table_create();

	table_column(table, "Domain", ALIGN_LEFT);
	table_column(table, "ID", ALIGN_RIGHT);
	table_column(table, "Type", ALIGN_LEFT);
	table_column(table, "Samples", ALIGN_RIGHT);
	table_column(table, ledger->knows_time ? "CPUs" : "Share", ALIGN_RIGHT);
	if (has_hypervisor(account))
		table_column(table, hypervisor_names(&account->session->info)->title, ALIGN_RIGHT);
	table_column(table, "Kernel", ALIGN_RIGHT);
	table_column(table, "User", ALIGN_RIGHT);
	if (with_unsampled)
		table_column(table, "Unsampled", ALIGN_RIGHT);
	if (account->vcpus->known_ns) {
		table_column(table, "Waiting", ALIGN_RIGHT);
		table_column(table, "Blocked", ALIGN_RIGHT);
	}
	if (shows_backends(account))
		table_column(table, "Backends", ALIGN_RIGHT);
	if (account->total.lost)
		table_column(table, "Lost", ALIGN_RIGHT);
	if (account->total.filtered)
		table_column(table, "Filtered", ALIGN_RIGHT);

	for (size_t i = 0; i < account->entries->len; i++)
		if (account_entry(account, i)->is_shown)
			add_entry(table, account, account_entry(account, i), with_unsampled);

	if (ledger->knows_time)
		print_prose(out, "\nTime by domain (1.00 is one CPU, all of the time%s)",
			    ledger->splits_time ? "" : "; percentages are of the first event");
	else
		print_prose(out, "\nTime by domain");
	table_write(table, out, colour);
	write_rest(out, account);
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
