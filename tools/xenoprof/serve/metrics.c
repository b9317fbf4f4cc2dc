// SPDX-License-Identifier: GPL-2.0-or-later
#include "serve/metrics.h"

/* The modes below MODE_IDLE, and in MODE_IDLE's slot the CPU time that has no samples. */
#define NR_KINDS (MODE_IDLE + 1)

struct domain_totals {
	char *labels;
	double seconds[NR_KINDS];
	double vcpu_seconds[NR_RUNSTATES], blocked_on_disk_seconds, backend_seconds;
	bool has_vcpus, has_disks, has_backends;
	uint64_t taken, lost;
};

struct metrics {
	GPtrArray *domains;
	double recorded_seconds, profiler_seconds;
	double idle_seconds; /* NAN while unknown. */
};

static void destroy_totals(void *totals)
{
	g_free(((struct domain_totals *)totals)->labels);
	g_free(totals);
}

struct metrics *metrics_create(void)
{
	struct metrics *metrics = g_new(struct metrics, 1);

	*metrics = (struct metrics){ g_ptr_array_new_with_free_func(destroy_totals),
				     .idle_seconds = NAN };
	return metrics;
}

void metrics_destroy(struct metrics *metrics)
{
	g_ptr_array_unref(metrics->domains);
	g_free(metrics);
}

static char *format_labels(const struct domain *domain)
{
	g_autofree char *valid = g_utf8_make_valid(domain_title(domain->domid, domain->name), -1);
	g_autoptr(GString) name = g_string_new(valid);

	g_string_replace(name, "\\", "\\\\", 0);
	g_string_replace(name, "\"", "\\\"", 0);
	g_string_replace(name, "\n", "\\n", 0);
	return g_strdup_printf("domain=\"%s\",domid=\"%u\"", name->str, domain->domid);
}

/* A domain that is renamed begins new series, which start at 0. */
static struct domain_totals *carry_over(GHashTable *before, const struct domain *domain)
{
	struct domain_totals *totals = g_new0(struct domain_totals, 1);
	char *labels = format_labels(domain);
	const struct domain_totals *old = g_hash_table_lookup(before, labels);

	if (old)
		*totals = *old;
	totals->labels = labels;
	return totals;
}

static void add_causes(struct domain_totals *totals, const struct account *account,
		       const struct domain_entry *entry)
{
	const struct domain_times *times = times_of(account->vcpus, entry->domain);

	if (!times)
		return;
	totals->has_vcpus = true;
	for (enum runstate state = 0; state < NR_RUNSTATES; state++)
		totals->vcpu_seconds[state] += runstate_ns(&times->all, state) / 1e9;
	totals->has_disks |= knows_blockers(&times->all);
	totals->blocked_on_disk_seconds += times->all.ns[VCPU_ON_DISK] / 1e9;
	totals->has_backends |= !isnan(entry->backend_cpus);
	totals->backend_seconds +=
		fmax(entry->backend_cpus, 0) * account->ledger->whole.covered_ns / 1e9;
}

void metrics_add(struct metrics *metrics, const struct account *account)
{
	g_autoptr(GHashTable) by_labels = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) before = metrics->domains;
	const struct stretch *whole = &account->ledger->whole;
	double seconds = account->ledger->knows_time ? whole->covered_ns / 1e9 : 0;

	for (size_t i = 0; i < before->len; i++)
		g_hash_table_insert(by_labels, ((struct domain_totals *)before->pdata[i])->labels,
				    before->pdata[i]);
	metrics->domains = g_ptr_array_new_with_free_func(destroy_totals);

	/* fmax() turns an unknown figure, which is NAN, into 0. */
	for (size_t i = 0; i < account->entries->len; i++) {
		const struct domain_entry *entry = account_entry(account, i);
		struct domain_totals *totals;

		if (entry->domain->domid == UNATTACHED_DOMID)
			continue;
		g_ptr_array_add(metrics->domains, totals = carry_over(by_labels, entry->domain));
		for (enum mode mode = 0; mode < MODE_IDLE; mode++)
			totals->seconds[mode] += fmax(entry->use.modes[mode], 0) * seconds;
		totals->seconds[MODE_IDLE] += fmax(entry->use.unknown, 0) * seconds;
		add_causes(totals, account, entry);
		totals->taken += entry->tally.taken;
		totals->lost += entry->tally.lost;
	}
	metrics->recorded_seconds += seconds;
	metrics->profiler_seconds += fmax(profiler_cpus(account), 0) * seconds;
	if (!isnan(whole->idle))
		metrics->idle_seconds = fmax(metrics->idle_seconds, 0) + whole->idle * seconds;
}

/* Returns @name. */
static const char *append_header(GString *text, const char *name, const char *help)
{
	g_string_append_printf(text, "# HELP %s %s\n# TYPE %s counter\n", name, help, name);
	return name;
}

static void append_seconds(GString *text, const char *name, const char *help, double seconds)
{
	if (isnan(seconds))
		return;
	append_header(text, name, help);
	g_string_append_printf(text, "%s %.6f\n", name, seconds);
}

/* A figure that is unknown gets no series. */
static void append_causes(GString *text, struct domain_totals *const *first, size_t count)
{
	const char *name = append_header(text, "xenoprof_domain_vcpu_seconds_total",
					 "Time of a domain's vCPUs, by state.");

	for (size_t i = 0; i < count; i++)
		for (enum runstate state = 0; first[i]->has_vcpus && state < NR_RUNSTATES; state++)
			g_string_append_printf(text, "%s{%s,state=\"%s\"} %.6f\n", name,
					       first[i]->labels, runstate_names[state],
					       first[i]->vcpu_seconds[state]);

	name = append_header(
		text, "xenoprof_domain_disk_blocked_seconds_total",
		"The part of the blocked time in which a disk request was outstanding.");
	for (size_t i = 0; i < count; i++)
		if (first[i]->has_disks)
			g_string_append_printf(text, "%s{%s} %.6f\n", name, first[i]->labels,
					       first[i]->blocked_on_disk_seconds);

	name = append_header(text, "xenoprof_domain_backend_cpu_seconds_total",
			     "CPU time that back ends in other domains spent for a domain.");
	for (size_t i = 0; i < count; i++)
		if (first[i]->has_backends)
			g_string_append_printf(text, "%s{%s} %.6f\n", name, first[i]->labels,
					       first[i]->backend_seconds);
}

char *metrics_format(const struct metrics *metrics)
{
	struct domain_totals **first = (void *)metrics->domains->pdata;
	size_t count = metrics->domains->len;
	GString *text = g_string_new(NULL);
	const char *name;

	name = append_header(text, "xenoprof_domain_cpu_seconds_total",
			     "CPU time of a domain, by mode.");
	for (size_t i = 0; i < count; i++)
		for (size_t kind = 0; kind < NR_KINDS; kind++)
			g_string_append_printf(text, "%s{%s,mode=\"%s\"} %.6f\n", name,
					       first[i]->labels,
					       kind == MODE_IDLE ? "unsampled" : mode_names[kind],
					       first[i]->seconds[kind]);

	append_causes(text, first, count);

	name = append_header(text, "xenoprof_samples_taken_total", "Samples behind these metrics.");
	for (size_t i = 0; i < count; i++)
		g_string_append_printf(text, "%s{%s} %" PRIu64 "\n", name, first[i]->labels,
				       first[i]->taken);
	name = append_header(text, "xenoprof_samples_lost_total",
			     "Samples that were taken, but lost.");
	for (size_t i = 0; i < count; i++)
		g_string_append_printf(text, "%s{%s} %" PRIu64 "\n", name, first[i]->labels,
				       first[i]->lost);

	append_seconds(text, "xenoprof_idle_seconds_total", "Time in which CPUs were idle.",
		       metrics->idle_seconds);
	append_seconds(text, "xenoprof_profiler_cpu_seconds_total",
		       "CPU time of the profiler in dom0.", metrics->profiler_seconds);
	append_seconds(text, "xenoprof_recorded_seconds_total",
		       "The time that these metrics cover.", metrics->recorded_seconds);
	return g_string_free(text, false);
}
