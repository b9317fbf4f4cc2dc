// SPDX-License-Identifier: GPL-2.0-or-later
#include "exits/summary.h"

#include "util/compare.h"

#define warn(trace, ...) g_ptr_array_add((trace)->warnings, g_strdup_printf(__VA_ARGS__))

struct builder {
	struct summary *summary;
	GHashTable *shown; /* Domains, by id. */
	GHashTable *tables; /* By a vCPU's id. */
	uint64_t all, unknown;
	uint64_t domain_counts[UINT16_MAX + 1];
};

static void clear_row(void *row)
{
	g_free(((struct exit_row *)row)->name);
}

static void destroy_table(void *data)
{
	struct exit_table *table = data;

	g_array_unref(table->rows);
	g_free(table);
}

static void add_missing_domains(const struct exit_ledger *ledger, GPtrArray *known)
{
	g_autofree bool *is_known = g_new0(bool, UINT16_MAX + 1);
	GHashTableIter iterator;
	void *id;

	is_known[IDLE_DOMID] = is_known[UNKNOWN_VCPU >> 16] = true;
	for (size_t i = 0; i < known->len; i++)
		is_known[(uint16_t)((struct domain *)known->pdata[i])->domid] = true;
	g_hash_table_iter_init(&iterator, ledger->vcpus);
	while (g_hash_table_iter_next(&iterator, &id, NULL)) {
		uint16_t domid = GPOINTER_TO_UINT(id) >> 16;

		if (!is_known[domid])
			g_ptr_array_add(known, domain_create(0, domid, NULL));
		is_known[domid] = true;
	}
}

static void show_domains(GHashTable *shown, const GPtrArray *domains)
{
	for (size_t i = 0; i < domains->len; i++)
		g_hash_table_insert(shown,
				    GUINT_TO_POINTER(((struct domain *)domains->pdata[i])->domid),
				    domains->pdata[i]);
}

static bool choose_domains(GHashTable *shown, const GPtrArray *known, char *const *specs,
			   GError **error)
{
	if (!specs)
		show_domains(shown, known);
	for (; specs && *specs; specs++) {
		g_autoptr(GPtrArray) found = find_domains(known, *specs, "in the trace", error);

		if (!found)
			return false;
		show_domains(shown, found);
	}
	return true;
}

static struct exit_table *need_table(struct builder *b, const struct domain *domain, uint32_t vcpu)
{
	void *key = GUINT_TO_POINTER(domain ? VCPU_ID(domain->domid, vcpu) : UNKNOWN_VCPU);
	struct exit_table *table = g_hash_table_lookup(b->tables, key);

	if (table)
		return table;
	table = g_new0(struct exit_table, 1);
	table->domain = domain;
	table->vcpu = domain ? vcpu : UNKNOWN_ID;
	table->rows = g_array_new(false, false, sizeof(struct exit_row));
	g_array_set_clear_func(table->rows, clear_row);
	g_hash_table_insert(b->tables, key, table);
	g_ptr_array_add(b->summary->tables, table);
	return table;
}

static void add_entry(struct exit_table *table, const struct entry *entry, enum extension extension)
{
	struct exit_row *row = NULL;

	for (size_t i = 0; i < table->rows->len && !row; i++)
		if (!memcmp(&g_array_index(table->rows, struct exit_row, i).entry.reason,
			    &entry->reason, sizeof(entry->reason)))
			row = &g_array_index(table->rows, struct exit_row, i);
	if (row) {
		row->entry.count += entry->count;
		moments_merge(&row->entry.cycles, &entry->cycles);
	} else {
		struct exit_row new = { *entry, reason_name(entry->reason, extension) };

		g_array_append_val(table->rows, new);
	}
	table->count += entry->count;
	table->timed += entry->cycles.count;
	table->cycles += moments_sum(&entry->cycles);
}

static void add_vcpu(G_GNUC_UNUSED void *key, void *value, void *context)
{
	const struct traced_vcpu *vcpu = value;
	struct builder *b = context;
	const struct summary_options *options = &b->summary->options;
	uint16_t domid = vcpu->id >> 16, number = vcpu->id;
	const struct domain *domain = g_hash_table_lookup(b->shown, GUINT_TO_POINTER(domid));
	bool is_unknown = domid == UNKNOWN_VCPU >> 16 || domid == IDLE_DOMID;
	bool is_shown = options->vcpu == UNKNOWN_ID ? domain || (is_unknown && !options->domains) :
						      domain && number == options->vcpu;
	GHashTableIter iterator;
	void *data;

	g_hash_table_iter_init(&iterator, vcpu->entries);
	while (g_hash_table_iter_next(&iterator, NULL, &data)) {
		const struct entry *entry = data;

		b->all += entry->count;
		b->unknown += is_unknown ? entry->count : 0;
		b->domain_counts[domid] += entry->count;
		if (is_shown)
			add_entry(need_table(b, domain, options->per_vcpu ? number : options->vcpu),
				  entry, options->extension);
	}
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct exit_row *a = left, *b = right;
	const struct moments *time_a = &a->entry.cycles, *time_b = &b->entry.cycles;
	enum exit_order order = *(const enum exit_order *)context;
	int result = 0;

	if (order == ORDER_TIME)
		result = compare_numbers(moments_sum(time_b), moments_sum(time_a));
	else if (order == ORDER_MEAN)
		result = compare_numbers(time_b->mean, time_a->mean);
	result = result ?: compare_numbers(b->entry.count, a->entry.count);
	return result ?: strcmp(a->name, b->name);
}

static int compare_tables(const void *left, const void *right, void *context)
{
	const struct exit_table *a = *(struct exit_table *const *)left;
	const struct exit_table *b = *(struct exit_table *const *)right;
	const uint64_t *counts = context;

	if (!a->domain || !b->domain)
		return !a->domain - !b->domain;
	if (a->domain == b->domain)
		return compare_numbers(a->vcpu, b->vcpu);
	return compare_numbers(counts[b->domain->domid], counts[a->domain->domid]) ?:
		       compare_numbers(a->domain->domid, b->domain->domid);
}

static void add_warnings(struct trace *trace, const struct builder *b)
{
	const struct exit_ledger *ledger = trace->ledger;

	if (ledger->lost)
		warn(trace,
		     "%" PRIu64
		     " trace records (%.1f%%) were lost to full buffers, so the counts are too low; give dom0 more CPU time, or Xen larger buffers with tbuf_size",
		     ledger->lost, 100.0 * ledger->lost / (ledger->lost + trace->records));
	if (trace->damaged_bytes)
		warn(trace, "%" PRIu64 " bytes of the trace are malformed, and are not counted",
		     trace->damaged_bytes);
	if (ledger->foreign_switches)
		warn(trace,
		     "the scheduler's records do not match their CPUs, so exits may be attributed to the wrong vCPU; trace a Xen with sched-gran=cpu");
	else if (b->unknown)
		warn(trace,
		     "the vCPU of %" PRIu64
		     " exits is unknown; trace the scheduler too, as xentrace -e %#x does",
		     b->unknown, EXITS_EVENT_MASK);
	if (!b->all)
		warn(trace,
		     "the trace holds no exit; trace for longer, and with the event mask %#x",
		     EXITS_EVENT_MASK);
	if (ledger->has_vm_exits && !b->summary->options.tsc_mhz)
		warn(trace,
		     "a trace file does not record the TSC rate; for times, give --tsc-mhz the cpu_mhz of \"xl info\"");
}

static void fill_in(struct summary_options *options, const struct exit_ledger *ledger)
{
	if (!options->extension && ledger->has_vm_exits)
		options->extension = ledger->has_svm ? EXTENSION_SVM : EXTENSION_VMX;
	if (!options->seconds && options->tsc_mhz)
		options->seconds = (ledger->last_tsc - ledger->first_tsc) / options->tsc_mhz / 1e6;
}

struct summary *summary_create(struct trace *trace, GPtrArray *known,
			       const struct summary_options *options, GError **error)
{
	g_autoptr(Summary) summary = g_new0(struct summary, 1);
	g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) tables = g_hash_table_new(NULL, NULL);
	g_autofree struct builder *b = g_new0(struct builder, 1);

	summary->trace = trace;
	summary->options = *options;
	summary->tables = g_ptr_array_new_with_free_func(destroy_table);
	exit_ledger_close(trace->ledger);
	fill_in(&summary->options, trace->ledger);
	add_missing_domains(trace->ledger, known);
	if (!choose_domains(shown, known, options->domains, error))
		return NULL;

	b->summary = summary;
	b->shown = shown;
	b->tables = tables;
	g_hash_table_foreach(trace->ledger->vcpus, add_vcpu, b);
	for (size_t i = 0; i < summary->tables->len; i++)
		g_array_sort_with_data(((struct exit_table *)summary->tables->pdata[i])->rows,
				       compare_rows, &summary->options.order);
	g_ptr_array_sort_with_data(summary->tables, compare_tables, b->domain_counts);
	add_warnings(trace, b);
	return g_steal_pointer(&summary);
}

void summary_destroy(struct summary *summary)
{
	g_ptr_array_unref(summary->tables);
	g_free(summary);
}
