// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/account.h"

#include "account/callgraph.h"
#include "account/stack_filter.h"
#include "symbols/program_names.h"
#include "util/progress.h"

/* Samples come in runs of one domain, so an origin's buckets often lie together. */
#define BUCKETS_AHEAD 6

#define MIN_UNNAMED_SHARE 0.01

/* Without @specs all domains pass, and so does key 0, which stands for no domain. */
static bool choose_domains(struct account *account, char *const *specs, enum domain_list list,
			   GError **error)
{
	for (size_t key = 0; !specs && key < account->chosen->len; key++)
		account->chosen->data[key] |= list;
	for (; specs && *specs; specs++) {
		g_autoptr(GPtrArray) found =
			find_domains(account->session->domains, *specs, "in the session", error);

		if (!found)
			return false;
		for (size_t i = 0; i < found->len; i++)
			account->chosen->data[((struct domain *)found->pdata[i])->key] |= list;
	}
	return true;
}

/* While it is being filled, the array of entries is indexed by key. */
static bool open_entries(struct account *account, GError **error)
{
	const struct session *session = account->session;
	const struct filter *filter = account->options->filter;
	size_t count = session->by_key->len;

	account->chosen = g_byte_array_new_take(g_malloc0(count), count);
	if (!choose_domains(account, filter->domains, SHOWN_DOMAINS, error) ||
	    !choose_domains(account, filter->served, SERVED_DOMAINS, error) ||
	    !choose_domains(account, filter->waiters, WAITING_DOMAINS, error))
		return false;

	g_array_set_size(account->entries, count);
	for (size_t key = 0; key < count; key++)
		*account_entry(account, key) =
			(struct domain_entry){ .domain = session_domain(session, key),
					       .is_shown =
						       account->chosen->data[key] & SHOWN_DOMAINS };
	return true;
}

static void tally_bucket(struct tally *tally, const struct bucket *bucket, struct location location)
{
	const struct origin *origin = bucket->origin;
	uint64_t samples = bucket->amount.samples;

	tally->samples += samples;
	tally->modes[origin->mode] += samples;
	if (!location.symbol &&
	    (origin->mode == MODE_XEN || origin->mode == MODE_KERNEL || origin->program))
		tally->unresolved[origin->mode] += samples;
	if (origin->mode == MODE_KERNEL && location.image && location.image->kind == IMAGE_MODULE &&
	    !location.image->table->count)
		tally->in_bare_modules += samples;
}

/* Whether the location lacks a name that a debug file could supply. */
static bool lacks_name(struct location location)
{
	return !location.image->has_all_symbols && strcmp(location.image->name, ANONYMOUS_PATH) &&
	       (!location.symbol ||
		is_stand_in(symtab_name(location.image->table, location.symbol)));
}

const struct domain *find_unnamed_user_time(const struct account *account)
{
	const struct domain *found = NULL;
	uint64_t most = 0;

	for (size_t i = 0; i < account->entries->len; i++) {
		const struct domain_entry *entry = account_entry(account, i);

		if (entry->is_shown && !entry->domain->processes &&
		    entry->tally.modes[MODE_USER] > most) {
			most = entry->tally.modes[MODE_USER];
			found = entry->domain;
		}
	}
	return most >= MIN_UNNAMED_SHARE * busy_samples(&account->total) ? found : NULL;
}

/* A row for a whole domain also includes the domain's time that has no samples. */
static bool has_rows_of_whole_domains(const struct account *account)
{
	const struct key_list *by = &account->options->by;

	return keys_contain(by, KEY_TIME) && by->count == 1U + keys_contain(by, KEY_DOMAIN) &&
	       takes_whole_domains(account->options->filter);
}

bool has_runstate_rows(const struct account *account)
{
	return has_rows_of_whole_domains(account) && account->vcpus->known_ns;
}

static void add_bucket(struct account *account, struct bucket *bucket)
{
	const struct origin *origin = bucket->origin;
	struct domain_entry *entry = account_entry(account, origin->domain);
	struct location location = locate_bucket(account->session, bucket);
	int column = account->columns.column_of[origin->event];
	struct row *row;

	if (bucket->amount.samples)
		tally_bucket(&entry->tally, bucket, location);
	if (origin->program && !is_own_work(account->session, origin)) {
		entry->tally.in_programs += bucket->amount.samples;
		entry->tally.nameless += lacks_name(location) ? bucket->amount.samples : 0;
	}
	if (column < 0)
		return;
	if (!entry->amounts)
		entry->amounts = g_new0(struct amount, account->columns.count);
	add_amount(&entry->amounts[column], bucket->amount);
	if (!column && origin->mode < MODE_IDLE)
		entry->mode_weights[origin->mode] += bucket->amount.weight;
	if (!column && origin->waiter)
		waits_add_work(account->waits, account->set.names, bucket, location);

	bucket->is_selected =
		entry->is_shown && account->chosen->data[origin->serves] & SERVED_DOMAINS &&
		account->chosen->data[origin->waiter] & WAITING_DOMAINS &&
		filter_passes(account->options->filter, account->set.names, origin, location);
	if (!bucket->is_selected)
		return;
	account->matched += bucket->amount.samples;
	if (!account->options->by.count)
		return;
	row = row_set_add(&account->set, bucket, location);
	if (is_by_time(account->options) && !has_rows_of_whole_domains(account))
		row->cpus += times_samples(account) ?
				     origin_cpus(account, origin, bucket->amount.weight) :
				     NAN;
}

/* An origin's buckets share symbols and rows, so adding them together keeps those in the cache. */
static void add_origin(struct account *account, const struct origin_tally *common)
{
	struct tally *tally = &account_entry(account, common->origin.domain)->tally;
	struct bucket *bucket;

	account->has_stacks |= common->has_stacks;
	tally->untimed += common->untimed;
	if (common->origin.mode != MODE_IDLE) {
		tally->own_stacks += common->own_stacks;
		tally->cut_short += common->cut_short;
		tally->cut_in_kernel += common->cut_in_kernel;
	}
	for (uint32_t i = common->last_bucket; i; i = bucket->previous) {
		bucket = &g_array_index(account->buckets, struct bucket, i - 1);
		if (i > BUCKETS_AHEAD)
			__builtin_prefetch(bucket - BUCKETS_AHEAD);
		add_bucket(account, bucket);
	}
}

/* An interval or a domain that has time but no samples gets a row too. */
static void add_time_of_domains(struct account *account, uint32_t interval)
{
	const struct stretch *stretch = ledger_stretch(account->ledger, interval);
	struct origin origin = { .interval = interval, .event = account->columns.events[0] };

	if (stretch->covered_ns && !keys_contain(&account->options->by, KEY_DOMAIN))
		row_set_find(&account->set, &origin, 0, (struct location){});
	for (const struct usage *usage = stretch->usages; usage; usage = usage->next) {
		origin.domain = usage->sum.domain->key;
		if (usage->use.cpus > 0 && account_entry(account, origin.domain)->is_shown)
			row_set_find(&account->set, &origin, 0, (struct location){})->cpus +=
				account->ledger->knows_time ? usage->use.cpus : NAN;
	}
}

/* A guest that only waits has no CPU time, and needs its row all the more. */
static void add_runstates(struct account *account, uint32_t interval)
{
	struct origin origin = { .interval = interval, .event = account->columns.events[0] };

	for (size_t i = 0; i < account->session->domains->len; i++) {
		const struct domain *domain = account->session->domains->pdata[i];
		double waiting = runstate_vcpus(account->vcpus, interval, domain, RUNSTATE_WAITING);
		double blocked = runstate_vcpus(account->vcpus, interval, domain, RUNSTATE_BLOCKED);
		double running = runstate_vcpus(account->vcpus, interval, domain, RUNSTATE_RUNNING);
		struct row *row;

		if (!(running + waiting + blocked > 0) || !shows_domain(account, domain))
			continue;
		origin.domain = domain->key;
		row = row_set_find(&account->set, &origin, 0, (struct location){});
		row->waiting = fmax(row->waiting, 0) + waiting;
		row->blocked = fmax(row->blocked, 0) + blocked;
	}
}

static void add_backend_work(struct account *account)
{
	const GPtrArray *all;

	account->backend_work =
		sum_backend_work(account->session, account->buckets, account->ledger);
	all = account->backend_work->values;

	/* Unless some domain runs the driver, hardly any back-end work can be recognised. */
	if (!account->ledger->knows_time || (!all->len && !session_has_processes(account->session)))
		for (size_t key = 0; key < account->entries->len; key++)
			account_entry(account, key)->backend_cpus = NAN;
	for (size_t i = 0; i < all->len; i++) {
		const struct backend_work *work = all->pdata[i];

		account_entry(account, work->guest->key)->backend_cpus += work->cpus;
	}
}

static void add_buckets(struct account *account)
{
	const GPtrArray *origins = account->aggregate->origins->values;

	for (size_t i = 0; i < origins->len; i++)
		add_origin(account, origins->pdata[i]);
	waits_close(account->waits);
	for (uint32_t i = 0; i < account->ledger->grid.count; i++) {
		if (has_rows_of_whole_domains(account))
			add_time_of_domains(account, i);
		if (has_runstate_rows(account))
			add_runstates(account, i);
	}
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
	total->own_stacks += tally->own_stacks;
	total->untimed += tally->untimed;
	for (enum mode mode = 0; mode < NR_MODES; mode++) {
		total->modes[mode] += tally->modes[mode];
		total->unresolved[mode] += tally->unresolved[mode];
	}
}

static int compare_entries(const void *left, const void *right)
{
	const struct domain_entry *a = left, *b = right;
	int order = (a->domain->domid == IDLE_DOMID) - (b->domain->domid == IDLE_DOMID);

	order = order ?: (a->use.cpus < b->use.cpus) - (a->use.cpus > b->use.cpus);
	order = order ?: (a->tally.taken < b->tally.taken) - (a->tally.taken > b->tally.taken);
	return order ?: (int)a->domain->key - (int)b->domain->key;
}

static void close_entry(struct account *account, struct domain_entry *entry)
{
	const struct usage *usage = ledger_usage(account->ledger, WHOLE_WINDOW, entry->domain);
	struct tally *tally = &entry->tally;

	entry->use = usage->use;
	tally->lost = usage->sum.counts[COUNT_LOST];
	tally->filtered = usage->sum.counts[COUNT_FILTERED];
	tally->throttled = usage->sum.counts[COUNT_THROTTLED];
	tally->taken =
		MAX((int64_t)(tally->samples + tally->lost + tally->filtered) + usage->surplus, 0);
	add_tally(&account->total, tally);
}

static void close_entries(struct account *account)
{
	for (size_t i = account->entries->len; i--;) {
		struct domain_entry *entry = account_entry(account, i);
		const struct domain *domain = entry->domain;

		if (domain && domain->key != XEN_KEY)
			close_entry(account, entry);
		if (!domain || domain->key == XEN_KEY ||
		    (domain->domid == UNATTACHED_DOMID && !entry->tally.taken &&
		     !(entry->use.cpus > 0)))
			g_array_remove_index_fast(account->entries, i);
	}
	g_array_sort(account->entries, compare_entries);
}

static bool names_what_to_show(const struct filter *filter)
{
	return filter->processes || filter->pids || filter->tids || filter->images ||
	       filter->symbols || filter->in_stack;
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
		if (options->hide_idle && row->is_own && !names_what_to_show(options->filter)) {
			account->hides_own_rows = true;
			continue;
		}
		if ((options->limit && kept == options->limit) ||
		    (options->threshold && row_percent(&account->set, row) < options->threshold)) {
			account->omitted_rows++;
			continue;
		}
		rows->pdata[i] = rows->pdata[kept];
		rows->pdata[kept++] = row;
	}
	g_hash_table_remove_all(account->set.index);
	g_ptr_array_set_size(rows, kept);
}

static void clear_entry(void *entry)
{
	g_free(((struct domain_entry *)entry)->amounts);
}

static void count_samples(struct account *account)
{
	const struct account_options *options = account->options;

	account->stack_filter =
		stack_filter_create(options->filter, account->session, account->set.names);
	if (options->with_stacks)
		account->stacks =
			stack_table_create(account->session, account->set.names, options->depth);
	if (options->with_timeline) {
		stack_table_count_steps(account->stacks);
		vcpu_ledger_count_holders(account->vcpus);
	}
	if (options->merges_names)
		account->stacks->functions.merges_names = true;
	account->aggregate = aggregate_create(
		account->session, &(struct pass_options){ needed_details(options), account->ledger,
							  account->stack_filter,
							  account->stacks ? stack_table_add : NULL,
							  account->stacks, account->vcpus });
	account->buckets = account->aggregate->buckets;
	account->waits = waits_create(account->vcpus);
}

static bool choose_columns(struct account *account, GError **error)
{
	struct amount totals[MAX_EVENTS] = {};

	for (size_t i = 0; i < account->buckets->len; i++) {
		const struct bucket *bucket = &g_array_index(account->buckets, struct bucket, i);

		add_amount(&totals[bucket->origin->event], bucket->amount);
	}
	return choose_events(&account->columns, account->session, totals,
			     account->options->filter->events,
			     account->options->filter->excluded_events, error);
}

static void total_only_selected(struct account *account)
{
	struct event_columns *columns = &account->columns;

	memset(columns->totals, 0, sizeof(columns->totals));
	for (size_t i = 0; i < account->buckets->len; i++) {
		const struct bucket *bucket = &g_array_index(account->buckets, struct bucket, i);

		if (bucket->is_selected)
			add_amount(&columns->totals[columns->column_of[bucket->origin->event]],
				   bucket->amount);
	}
}

struct account *account_create(struct session *session, const struct account_options *options,
			       GError **error)
{
	STEP("naming addresses", 0);
	g_autoptr(Account) account = NULL;
	struct grid grid = {};

	if (is_by_time(options) && !choose_grid(session, options->interval, &grid, error))
		return NULL;
	if (options->with_timeline)
		grid = timeline_grid(session);
	account = g_new0(struct account, 1);
	account->session = session;
	account->options = options;
	account->ledger = ledger_create(session, grid);
	account->vcpus = vcpu_ledger_create(session, grid);
	account->entries = g_array_new(false, false, sizeof(struct domain_entry));
	g_array_set_clear_func(account->entries, clear_entry);
	account->warnings = g_ptr_array_new_with_free_func(g_free);
	row_set_init(&account->set, session, &options->by, &account->columns, options->symbols);
	account->set.ledger = account->ledger;
	account->set.splits_unnamed = options->splits_unnamed;
	account->has_stacks = session->info.stack_depth;

	count_samples(account);
	if (!open_entries(account, error) || !choose_columns(account, error))
		return NULL;
	add_buckets(account);
	add_backend_work(account);
	close_entries(account);
	row_set_sort(&account->set, &options->order, options->reverse);
	trim_rows(account);
	if (account->stacks)
		stack_table_select(account->stacks, account->buckets);
	if (options->with_callgraph)
		account->graph = callgraph_create(account);
	add_warnings(account);
	if (options->is_relative)
		total_only_selected(account);
	return g_steal_pointer(&account);
}

void account_destroy(struct account *account)
{
	if (!account)
		return;
	g_clear_pointer(&account->graph, callgraph_destroy);
	g_clear_pointer(&account->stacks, stack_table_destroy);
	stack_filter_destroy(account->stack_filter);
	aggregate_destroy(account->aggregate);
	row_set_deinit(&account->set);
	g_ptr_array_unref(account->warnings);
	g_array_unref(account->entries);
	g_clear_pointer(&account->chosen, g_byte_array_unref);
	dictionary_destroy(account->backend_work);
	waits_destroy(account->waits);
	vcpu_ledger_destroy(account->vcpus);
	ledger_destroy(account->ledger);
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

void visit_selected_samples(const struct account *account, struct ledger *ledger,
			    bucket_visitor *visit, void *context)
{
	g_autoptr(Ledger) own =
		ledger ? NULL : ledger_create(account->session, account->ledger->grid);
	struct selection selection = { account->buckets, visit, context };

	aggregate_destroy(aggregate_create(
		account->session, &(struct pass_options){ needed_details(account->options),
							  ledger ?: own, account->stack_filter,
							  visit_if_selected, &selection, NULL }));
}

double mode_percent(const struct domain_entry *entry, enum mode mode)
{
	const double *weights = entry->mode_weights;

	return 100 * weights[mode] /
	       (weights[MODE_XEN] + weights[MODE_KERNEL] + weights[MODE_USER]);
}

double xen_percent(const struct account *account)
{
	double in_xen = 0, sampled = 0;

	for (size_t i = 0; i < account->entries->len; i++) {
		const struct cpu_use *use = &account_entry(account, i)->use;

		in_xen += fmax(use->modes[MODE_XEN], 0);
		sampled += fmax(use->cpus - use->unknown, 0);
	}
	return source_can(&account->session->info, SEES_XEN) ? 100 * in_xen / sampled : NAN;
}

double profiler_cpus(const struct account *account)
{
	const struct stretch *whole = &account->ledger->whole;

	/* A process's clock also runs while its vCPU waits for a CPU. */
	for (const struct usage *usage = whole->usages; usage; usage = usage->next)
		if (usage->sum.counts[COUNT_PROFILER_NS] && account->ledger->knows_time)
			return fmin(usage->sum.counts[COUNT_PROFILER_NS] / whole->covered_ns,
				    usage->use.cpus);
	return NAN;
}

double hidden_cpus(const struct account *account)
{
	double cpus = 0;

	for (size_t i = 0; i < account->entries->len; i++)
		if (!account_entry(account, i)->is_shown)
			cpus += fmax(account_entry(account, i)->use.cpus, 0);
	return cpus;
}

const char *explain_unaccounted(const struct account *account)
{
	if (isnan(account->ledger->whole.idle))
		return "idle or out of this source's sight";
	if (account->ledger->is_metered)
		return "out of this source's sight, or not yet counted";
	return "for which a tick did not come, or left no sample";
}

double origin_cpus(const struct account *account, const struct origin *origin, double weight)
{
	struct ledger *ledger = account->ledger;

	if (origin->event != ledger->time_event || origin->mode == MODE_IDLE)
		return 0;
	return weight * ledger_usage(ledger,
				     is_by_time(account->options) ? origin->interval : WHOLE_WINDOW,
				     session_domain(account->session, origin->domain))
				->use.per_weight;
}

uint64_t weight_as_count(const struct account *account, double weight)
{
	uint64_t unit = account->aggregate->weight_units[account->columns.events[0]];

	return whole_count(round(weight / MAX(unit, 1)));
}
