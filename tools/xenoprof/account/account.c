// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/account.h"

#include "account/callgraph.h"
#include "util/progress.h"

unsigned int key_details(const struct key_list *by)
{
	return (has_key(by, KEY_VCPU) ? DETAIL_VCPU : 0) | (has_key(by, KEY_CPU) ? DETAIL_CPU : 0) |
	       (has_key(by, KEY_PID) ? DETAIL_PID : 0) |
	       (has_key(by, KEY_PROCESS) ? DETAIL_PROCESS : 0) |
	       (has_key(by, KEY_ADDRESS) ? DETAIL_ANY_ADDRESS : 0);
}

static unsigned int needed_details(const struct account_options *options)
{
	return key_details(&options->by) | filter_details(options->filter) | options->details;
}

/* While it is being filled, the array of accounts is indexed by key. */
static bool open_accounts(struct account *account, GError **error)
{
	const struct session *session = account->session;
	char *const *specs = account->options->filter->domains;

	g_array_set_size(account->entries, session->by_key->len);
	for (size_t key = 0; key < account->entries->len; key++)
		*account_entry(account, key) =
			(struct domain_entry){ .domain = session_domain(session, key),
					       .is_shown = !specs };

	for (; specs && *specs; specs++) {
		g_autoptr(GPtrArray) found =
			find_domains(session->domains, *specs, "in the session", error);

		if (!found)
			return false;
		for (size_t i = 0; i < found->len; i++)
			account_entry(account, ((struct domain *)found->pdata[i])->key)->is_shown =
				true;
	}
	return true;
}

static void add_bucket(struct account *account, struct bucket *bucket)
{
	const struct bucket_key *key = &bucket->key;
	struct domain_entry *entry = account_entry(account, key->domain);
	struct location location = locate_bucket(account->session, key);
	int column = account->columns.column_of[key->event];

	entry->tally.samples += bucket->samples;
	entry->tally.modes[key->mode] += bucket->samples;
	if (!location.symbol && (key->mode == MODE_XEN || key->mode == MODE_KERNEL || key->program))
		entry->tally.unresolved[key->mode] += bucket->samples;
	if (location.image && location.image->kind == IMAGE_MODULE && !location.image->table->count)
		entry->tally.in_bare_modules += bucket->samples;
	account->has_stacks |= bucket->has_stacks;
	if (key->mode != MODE_IDLE) {
		entry->tally.cut_short += bucket->cut_short;
		entry->tally.cut_in_kernel += bucket->cut_in_kernel;
	}

	if (column < 0)
		return;
	if (!entry->amounts)
		entry->amounts = g_new0(struct amount, account->columns.count);
	entry->amounts[column].samples += bucket->samples;
	entry->amounts[column].weight += bucket->weight;
	if (!column)
		entry->tally.mode_weights[key->mode] += bucket->weight;

	bucket->is_selected = entry->is_shown && filter_passes(account->options->filter,
							       account->set.names, key, location);
	if (!bucket->is_selected)
		return;
	account->matched += bucket->samples;
	if (account->options->by.count)
		row_set_add(&account->set, bucket, location);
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
	const struct domain_entry *a = left, *b = right;
	uint64_t busy_a = busy_taken(&a->tally), busy_b = busy_taken(&b->tally);

	return (a->domain->domid == IDLE_DOMID) - (b->domain->domid == IDLE_DOMID) ?:
		       (a->tally.awake_ns < b->tally.awake_ns) - (a->tally.awake_ns > b->tally.awake_ns) ?:
		       (busy_a < busy_b) - (busy_a > busy_b) ?:
		       (int)a->domain->key - (int)b->domain->key;
}

static void close_accounts(struct account *account)
{
	for (size_t i = account->entries->len; i--;) {
		struct domain_entry *entry = account_entry(account, i);
		const struct domain *domain = entry->domain;
		struct tally *tally = &entry->tally;

		if (domain) {
			tally->lost = domain->counts.lost;
			tally->filtered = domain->counts.filtered;
			tally->throttled = domain->counts.throttled;
			tally->awake_ns = domain->counts.awake_ns;
			tally->asleep_ns = domain->counts.asleep_ns;
			tally->taken = domain->counts.is_final ?
					       domain->counts.taken :
					       tally->samples + tally->lost + tally->filtered;
			add_tally(&account->total, tally);
		}
		if (!domain || domain->key == XEN_KEY ||
		    (domain->domid == UNATTACHED_DOMID && !tally->taken))
			g_array_remove_index_fast(account->entries, i);
	}
	g_array_sort(account->entries, compare_accounts);
}

static void trim_rows(struct account *account)
{
	const struct account_options *options = account->options;
	GPtrArray *rows = account->set.rows;
	size_t kept = 0;

	for (size_t i = 0; i < rows->len; i++) {
		struct row *row = rows->pdata[i];

		if (options->hide_idle && row->is_idle)
			continue;
		if (row_percent(&account->set, row) < options->threshold ||
		    (options->limit && kept == options->limit)) {
			account->omitted_rows++;
			continue;
		}
		rows->pdata[i] = rows->pdata[kept];
		rows->pdata[kept++] = row;
	}
	g_hash_table_remove_all(account->set.index);
	g_ptr_array_set_size(rows, kept);
}

static void clear_account(void *entry)
{
	g_free(((struct domain_entry *)entry)->amounts);
}

struct account *account_create(struct session *session, const struct account_options *options,
			       GError **error)
{
	STEP("naming addresses", 0);
	g_autoptr(Account) account = g_new0(struct account, 1);
	GArray *buckets;

	account->session = session;
	account->options = options;
	account->entries = g_array_new(false, false, sizeof(struct domain_entry));
	g_array_set_clear_func(account->entries, clear_account);
	account->warnings = g_ptr_array_new_with_free_func(g_free);
	row_set_init(&account->set, session, &options->by, &account->columns, options->symbols);
	account->has_stacks = session->info.stack_depth;
	if (options->with_stacks)
		account->stacks = stack_table_create(session, account->set.names, options->depth);

	account->buckets = buckets =
		aggregate(session, needed_details(options),
			  account->stacks ? stack_table_add : NULL, account->stacks);
	if (!open_accounts(account, error) ||
	    !choose_events(&account->columns, session, buckets, options->filter->events, error))
		return NULL;

	for (size_t i = 0; i < buckets->len; i++)
		add_bucket(account, &g_array_index(buckets, struct bucket, i));
	close_accounts(account);
	row_set_sort(&account->set, &options->order, options->reverse);
	trim_rows(account);
	if (account->stacks)
		stack_table_select(account->stacks, buckets);
	if (options->with_callgraph)
		account->graph = callgraph_create(account);
	add_warnings(account);
	return g_steal_pointer(&account);
}

void account_destroy(struct account *account)
{
	if (!account)
		return;
	g_clear_pointer(&account->graph, callgraph_destroy);
	g_clear_pointer(&account->stacks, stack_table_destroy);
	g_array_unref(account->buckets);
	row_set_deinit(&account->set);
	g_ptr_array_unref(account->warnings);
	g_array_unref(account->entries);
	g_free(account);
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

void visit_selected_samples(const struct account *account, bucket_visitor *visit, void *context)
{
	g_array_unref(aggregate(account->session, needed_details(account->options),
				visit_if_selected,
				&(struct selection){ account->buckets, visit, context }));
}

double cpus_worth(const struct account *account, uint64_t samples)
{
	const struct session *session = account->session;

	/* The ticks that came, since a host under strain delivers fewer than were asked for. */
	double ticks = session->ticks ?: session->info.rate * (session->elapsed_ns / 1e9);

	return ticks ? samples / ticks : -1;
}
