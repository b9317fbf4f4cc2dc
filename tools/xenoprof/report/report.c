// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/report.h"

#include "report/callgraph.h"
#include "util/progress.h"

unsigned int key_details(const struct key_list *by)
{
	return (has_key(by, KEY_VCPU) ? DETAIL_VCPU : 0) | (has_key(by, KEY_CPU) ? DETAIL_CPU : 0) |
	       (has_key(by, KEY_PID) ? DETAIL_PID : 0) |
	       (has_key(by, KEY_PROCESS) ? DETAIL_PROCESS : 0) |
	       (has_key(by, KEY_ADDRESS) ? DETAIL_ANY_ADDRESS : 0);
}

static unsigned int needed_details(const struct report_options *options)
{
	return key_details(&options->by) | filter_details(options->filter) | options->details;
}

/* While it is being filled, the array of accounts is indexed by key. */
static bool open_accounts(struct report *report, GError **error)
{
	const struct session *session = report->session;
	char *const *specs = report->options->filter->domains;

	g_array_set_size(report->accounts, session->by_key->len);
	for (size_t key = 0; key < report->accounts->len; key++)
		*report_account(report, key) =
			(struct account){ .domain = session_domain(session, key),
					  .is_shown = !specs };

	for (; specs && *specs; specs++) {
		g_autoptr(GPtrArray) found =
			find_domains(session->domains, *specs, "in the session", error);

		if (!found)
			return false;
		for (size_t i = 0; i < found->len; i++)
			report_account(report, ((struct domain *)found->pdata[i])->key)->is_shown =
				true;
	}
	return true;
}

static void add_bucket(struct report *report, struct bucket *bucket)
{
	const struct bucket_key *key = &bucket->key;
	struct account *account = report_account(report, key->domain);
	struct location location = locate_bucket(report->session, key);
	int column = report->columns.column_of[key->event];

	account->tally.samples += bucket->samples;
	account->tally.modes[key->mode] += bucket->samples;
	if (!location.symbol && (key->mode == MODE_XEN || key->mode == MODE_KERNEL || key->program))
		account->tally.unresolved[key->mode] += bucket->samples;
	if (location.image && location.image->kind == IMAGE_MODULE && !location.image->table->count)
		account->tally.in_bare_modules += bucket->samples;
	report->has_stacks |= bucket->has_stacks;
	if (key->mode != MODE_IDLE) {
		account->tally.cut_short += bucket->cut_short;
		account->tally.cut_in_kernel += bucket->cut_in_kernel;
	}

	if (column < 0)
		return;
	if (!account->amounts)
		account->amounts = g_new0(struct amount, report->columns.count);
	account->amounts[column].samples += bucket->samples;
	account->amounts[column].weight += bucket->weight;
	if (!column)
		account->tally.mode_weights[key->mode] += bucket->weight;

	bucket->is_selected = account->is_shown && filter_passes(report->options->filter,
								 report->set.names, key, location);
	if (!bucket->is_selected)
		return;
	report->matched += bucket->samples;
	if (report->options->by.count)
		row_set_add(&report->set, bucket, location);
}

static void add_tally(struct tally *total, const struct tally *tally)
{
	total->samples += tally->samples;
	total->lost += tally->lost;
	total->filtered += tally->filtered;
	total->taken += tally->taken;
	total->throttled += tally->throttled;
	total->cut_short += tally->cut_short;
	total->cut_in_kernel += tally->cut_in_kernel;
	total->awake_ns += tally->awake_ns;
	total->asleep_ns += tally->asleep_ns;
	for (enum mode mode = 0; mode < NR_MODES; mode++) {
		total->modes[mode] += tally->modes[mode];
		total->unresolved[mode] += tally->unresolved[mode];
	}
}

static int compare_accounts(const void *left, const void *right)
{
	const struct account *a = left, *b = right;
	uint64_t busy_a = busy_taken(&a->tally), busy_b = busy_taken(&b->tally);

	return (a->domain->domid == IDLE_DOMID) - (b->domain->domid == IDLE_DOMID) ?:
		       (a->tally.awake_ns < b->tally.awake_ns) - (a->tally.awake_ns > b->tally.awake_ns) ?:
		       (busy_a < busy_b) - (busy_a > busy_b) ?:
		       (int)a->domain->key - (int)b->domain->key;
}

static void close_accounts(struct report *report)
{
	for (size_t i = report->accounts->len; i--;) {
		struct account *account = report_account(report, i);
		const struct domain *domain = account->domain;
		struct tally *tally = &account->tally;

		if (domain) {
			tally->lost = domain->counts.lost;
			tally->filtered = domain->counts.filtered;
			tally->throttled = domain->counts.throttled;
			tally->awake_ns = domain->counts.awake_ns;
			tally->asleep_ns = domain->counts.asleep_ns;
			tally->taken = domain->counts.is_final ?
					       domain->counts.taken :
					       tally->samples + tally->lost + tally->filtered;
			add_tally(&report->total, tally);
		}
		if (!domain || domain->key == XEN_KEY ||
		    (domain->domid == UNATTACHED_DOMID && !tally->taken))
			g_array_remove_index_fast(report->accounts, i);
	}
	g_array_sort(report->accounts, compare_accounts);
}

static void trim_rows(struct report *report)
{
	const struct report_options *options = report->options;
	GPtrArray *rows = report->set.rows;
	size_t kept = 0;

	for (size_t i = 0; i < rows->len; i++) {
		struct row *row = rows->pdata[i];

		if (options->hide_idle && row->is_idle)
			continue;
		if (row_percent(&report->set, row) < options->threshold ||
		    (options->limit && kept == options->limit)) {
			report->omitted_rows++;
			continue;
		}
		rows->pdata[i] = rows->pdata[kept];
		rows->pdata[kept++] = row;
	}
	g_hash_table_remove_all(report->set.index);
	g_ptr_array_set_size(rows, kept);
}

static void clear_account(void *account)
{
	g_free(((struct account *)account)->amounts);
}

struct report *report_create(struct session *session, const struct report_options *options,
			     GError **error)
{
	STEP("naming addresses", 0);
	g_autoptr(Report) report = g_new0(struct report, 1);
	GArray *buckets;

	report->session = session;
	report->options = options;
	report->accounts = g_array_new(false, false, sizeof(struct account));
	g_array_set_clear_func(report->accounts, clear_account);
	report->warnings = g_ptr_array_new_with_free_func(g_free);
	row_set_init(&report->set, session, &options->by, &report->columns, options->symbols);
	report->has_stacks = session->info.stack_depth;
	if (options->with_stacks)
		report->stacks = stack_table_create(session, report->set.names, options->depth);

	report->buckets = buckets =
		aggregate(session, needed_details(options), report->stacks ? stack_table_add : NULL,
			  report->stacks);
	if (!open_accounts(report, error) ||
	    !choose_events(&report->columns, session, buckets, options->filter->events, error))
		return NULL;

	for (size_t i = 0; i < buckets->len; i++)
		add_bucket(report, &g_array_index(buckets, struct bucket, i));
	close_accounts(report);
	row_set_sort(&report->set, &options->order, options->reverse);
	trim_rows(report);
	if (report->stacks)
		stack_table_select(report->stacks, buckets);
	if (options->with_callgraph)
		report->graph = callgraph_create(report);
	add_warnings(report);
	return g_steal_pointer(&report);
}

void report_destroy(struct report *report)
{
	if (!report)
		return;
	g_clear_pointer(&report->graph, callgraph_destroy);
	g_clear_pointer(&report->stacks, stack_table_destroy);
	g_array_unref(report->buckets);
	row_set_deinit(&report->set);
	g_ptr_array_unref(report->warnings);
	g_array_unref(report->accounts);
	g_free(report);
}

struct selection {
	const GArray *buckets;
	bucket_visitor *visit;
	void *context;
};

static void visit_if_selected(void *context, const struct counted *counted)
{
	const struct selection *selection = context;

	if (counted->bucket < selection->buckets->len &&
	    g_array_index(selection->buckets, struct bucket, counted->bucket).is_selected)
		selection->visit(selection->context, counted);
}

void visit_selected_samples(const struct report *report, bucket_visitor *visit, void *context)
{
	g_array_unref(aggregate(report->session, needed_details(report->options), visit_if_selected,
				&(struct selection){ report->buckets, visit, context }));
}

double cpus_worth(const struct report *report, uint64_t samples)
{
	const struct session *session = report->session;

	/* The ticks that came, since a host under strain delivers fewer than were asked for. */
	double ticks = session->ticks ?: session->info.rate * (session->elapsed_ns / 1e9);

	return ticks ? samples / ticks : -1;
}
