// SPDX-License-Identifier: GPL-2.0-or-later
/* The text and the CSV of "report --waits". */
#include "report/report.h"
#include "util/text.h"

#define WORK_SHOWN 3
#define LEAST_WORK_PERCENT 5
#define BAR_WIDTH 40

/* A wait below this share of the time is left out, unless it is its domain's longest. */
#define LEAST_WAIT_VCPUS 0.001

static void add_percent_cell(struct table *table, double part, double whole)
{
	table_cell(table, "%.1f%%", 100 * part / whole);
	table_style(table, part ? NULL : STYLE_DIM);
}

static void add_vcpu_row(struct table *table, const struct account *account,
			 const struct domain *domain, const struct vcpu_entry *vcpu)
{
	static const enum vcpu_state blockers[] = { VCPU_ON_DISK, VCPU_ON_NETWORK,
						    VCPU_ON_DEVICE_MODEL, VCPU_ON_TIMER };
	double known_ns = account->vcpus->known_ns;

	table_text(table, domain->name);
	table_cell(table, "%" PRIu32, vcpu->vcpu);
	for (enum runstate state = 0; state < NR_RUNSTATES; state++)
		add_percent_cell(table, runstate_ns(&vcpu->use, state), known_ns);
	for (size_t i = 0; i < G_N_ELEMENTS(blockers); i++) {
		if (knows_blockers(&vcpu->use) || !vcpu->use.ns[VCPU_BLOCKED])
			add_percent_cell(table, vcpu->use.ns[blockers[i]], known_ns);
		else
			table_text(table, UNKNOWN_FIGURE);
	}
}

static void write_vcpus(FILE *out, const struct account *account, bool colour)
{
	static const char *const titles[] = { "vCPU",	 "Running", "Waiting", "Blocked", "Offline",
					      "On disk", "Network", "QEMU",    "Timer" };
	g_autoptr(Table) table = table_create();

	table_column(table, "Domain", ALIGN_LEFT);
	for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
		table_column(table, titles[i], ALIGN_RIGHT);
	for (size_t i = 0; i < account->entries->len; i++) {
		const struct domain_entry *entry = account_entry(account, i);
		const struct domain_times *times = times_of(account->vcpus, entry->domain);

		for (size_t v = 0; entry->is_shown && times && v < times->vcpus->len; v++)
			add_vcpu_row(table, account, entry->domain, times->vcpus->pdata[v]);
	}
	print_prose(out, "\nTime by vCPU (the last four columns tell what it was blocked on)");
	table_write(table, out, colour);
}

static const char *holder_title(const struct wait *wait)
{
	if (wait->holder)
		return domain_title(wait->holder->domid, wait->holder->name);
	return wait->cause == BEHIND_CAP ? "(its cap)" : behind_name(wait);
}

static void add_work_cell(struct table *table, const struct wait *wait)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; wait->work && i < MIN(wait->work->len, WORK_SHOWN); i++) {
		const struct wait_work *work = wait->work->pdata[i];
		double share = work_percent(wait, work);

		if (i && share < LEAST_WORK_PERCENT)
			break;
		g_string_append_printf(text, "%s%.0f%% %s", i ? ", " : "", share,
				       work->symbol ?: work->image);
		if (work->process)
			g_string_append_printf(text, " (%s)", work->process);
	}
	table_text(table, text->len ? text->str : "-");
}

static void write_holders(FILE *out, const struct account *account, bool colour)
{
	g_autoptr(Table) table = table_create();
	const struct domain *last = NULL;
	const struct wait *wait;

	table_column(table, "Domain", ALIGN_LEFT);
	table_column(table, "Seconds", ALIGN_RIGHT);
	table_column(table, "vCPUs", ALIGN_RIGHT);
	table_column(table, "Behind", ALIGN_LEFT);
	table_column(table, "Which was running", ALIGN_LEFT);
	table_overflow(table, OVERFLOW_WRAP);
	for (size_t i = 0; (wait = wait_at(account->waits, i)); last = wait->domain, i++) {
		if (!shows_domain(account, wait->domain) ||
		    (wait->domain == last &&
		     ns_to_vcpus(account->vcpus, wait->ns) < LEAST_WAIT_VCPUS))
			continue;
		table_text(table, wait->domain->name);
		table_cell(table, "%.3f", wait->ns / 1e9);
		table_cell(table, "%.2f", ns_to_vcpus(account->vcpus, wait->ns));
		table_text(table, holder_title(wait));
		add_work_cell(table, wait);
	}
	print_prose(out, "\nWaiting for a CPU (1.00 is one vCPU, all of the time)");
	table_write(table, out, colour);
}

static void add_number_cell(struct table *table, uint32_t number, const char *unit)
{
	if (number)
		table_cell(table, "%" PRIu32 "%s", number, unit);
	else
		table_text(table, "-");
}

static void add_scheduling_row(struct table *table, const struct session *session,
			       const struct domain *domain, const struct scheduling *scheduling)
{
	table_text(table, domain->name);
	table_cell(table, "+%.1f s",
		   (scheduling_start_ns(session, scheduling) - session->since_ns) / 1e9);
	table_text(table, scheduling->scheduler ?: UNKNOWN_FIGURE);
	table_cell(table, "%" PRIu32, scheduling->pool);
	add_number_cell(table, scheduling->weight, "");
	add_number_cell(table, scheduling->cap, "%");
	table_text(table, scheduling->affinity ?: UNKNOWN_FIGURE);
	table_text(table, scheduling->soft_affinity ?: UNKNOWN_FIGURE);
}

/* If the filter shows only one guest, the settings of the domains it waited behind matter too. */
static GHashTable *list_holders(const struct account *account)
{
	GHashTable *holders = g_hash_table_new(NULL, NULL);
	const struct wait *wait;

	for (size_t i = 0; (wait = wait_at(account->waits, i)); i++)
		if (shows_domain(account, wait->domain))
			g_hash_table_add(holders, (void *)wait->holder);
	return holders;
}

static void write_scheduling(FILE *out, const struct account *account, bool colour)
{
	static const char *const titles[] = { "Pool", "Weight", "Cap" };
	g_autoptr(GHashTable) holders = list_holders(account);
	g_autoptr(Table) table = table_create();
	bool has_rows = false;

	table_column(table, "Domain", ALIGN_LEFT);
	table_column(table, "Seen from", ALIGN_RIGHT);
	table_column(table, "Scheduler", ALIGN_LEFT);
	for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
		table_column(table, titles[i], ALIGN_RIGHT);
	table_column(table, "Affinity", ALIGN_LEFT);
	table_column(table, "Soft", ALIGN_LEFT);
	for (size_t i = 0; i < account->entries->len; i++) {
		const struct domain *domain = account_entry(account, i)->domain;
		struct scheduling_range range = scheduling_in_window(account->session, domain);

		if (!shows_domain(account, domain) && !g_hash_table_contains(holders, domain))
			continue;
		for (; range.first < range.end; range.first++, has_rows = true)
			add_scheduling_row(table, account->session, domain, range.first);
	}
	if (!has_rows)
		return;
	print_prose(out, "\nThe scheduler's settings");
	table_write(table, out, colour);
}

static void write_delays(FILE *out, const struct domain *domain, const struct domain_times *times,
			 bool colour)
{
	g_autoptr(Table) table = table_create();
	uint32_t first = 0, end = NR_DELAY_BUCKETS;
	uint64_t most = 0;

	while (!times->delays[first])
		first++;
	while (!times->delays[end - 1])
		end--;
	for (uint32_t i = first; i < end; i++)
		most = MAX(most, times->delays[i]);

	table_column(table, "From us", ALIGN_RIGHT);
	table_column(table, "Below us", ALIGN_RIGHT);
	table_column(table, "Wake-ups", ALIGN_RIGHT);
	table_column(table, "Distribution", ALIGN_LEFT);
	table_optional(table);
	for (uint32_t i = first; i < end; i++) {
		g_autofree char *bar =
			g_strnfill((BAR_WIDTH * times->delays[i] + most - 1) / most, '#');

		table_cell(table, "%" PRIu64, delay_bucket_start_us(i));
		table_cell(table, "%" PRIu64, delay_bucket_start_us(i + 1));
		table_cell(table, "%" PRIu64, times->delays[i]);
		table_text(table, bar);
	}
	print_prose(out, "\nFrom a wake-up to running, in %s", domain->name);
	table_write(table, out, colour);
}

void write_waits(FILE *out, const struct account *account, bool colour)
{
	if (account->vcpus->known_ns) {
		write_vcpus(out, account, colour);
		write_holders(out, account, colour);
	}
	write_scheduling(out, account, colour);
	for (size_t i = 0; i < account->entries->len; i++) {
		const struct domain_entry *entry = account_entry(account, i);
		const struct domain_times *times = times_of(account->vcpus, entry->domain);

		if (entry->is_shown && times && times->wake_ups)
			write_delays(out, entry->domain, times, colour);
	}
}

void write_waits_csv(FILE *out, const struct account *account)
{
	const struct wait *wait;

	fputs("domain,domid,behind,cause,seconds\n", out);
	for (size_t i = 0; (wait = wait_at(account->waits, i)); i++) {
		g_autofree char *name = escape_for_csv(wait->domain->name);
		g_autofree char *holder =
			behind_name(wait) ? escape_for_csv(behind_name(wait)) : NULL;

		if (shows_domain(account, wait->domain))
			fprintf(out, "%s,%" PRIu32 ",%s,%s,%.6f\n", name, wait->domain->domid,
				holder ?: "", wait_cause_names[wait->cause], wait->ns / 1e9);
	}
}
