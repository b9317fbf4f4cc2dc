// SPDX-License-Identifier: GPL-2.0-or-later
/* The data of a session's page, for the whole window.  page_series.c writes the figures by step. */
#include "export/page_data.h"

#include "account/findings.h"
#include "export/page_series.h"
#include "util/text.h"

struct page {
	const struct account *account;
	struct page_tree tree;
	struct timeline timeline;
	GHashTable *nodes; /* By stack. */
	GPtrArray *domains; /* The domains that have a lane. */
	bool *has_stacks; /* By domain key. */
};

static void add_stacks(struct page *page)
{
	const GPtrArray *stacks = page->account->stacks->stacks;

	for (size_t i = 0; i < stacks->len; i++) {
		const struct stack *stack = stacks->pdata[i];
		struct page_node *node;

		if (!is_of_first_event(page->account, stack))
			continue;
		node = node_of_stack(&page->tree, stack);
		add_amount(&node->amount, stack->amount);
		g_hash_table_insert(page->nodes, (void *)stack, node);
		page->has_stacks[stack->leaf->origin->domain] |=
			stack->leaf->origin->mode != MODE_IDLE;
	}
}

static json_t *times_json(const struct vcpu_ledger *ledger, const struct domain *domain)
{
	const struct domain_times *times = times_of(ledger, domain);
	const struct vcpu_use *use = times ? &times->all : NULL;
	double unit_ns = use && knows_blockers(use) ? ledger->known_ns : NAN;

	if (!use)
		return json_null();
	return json_pack("{so so so so}", "waiting",
			 page_figure(ns_to_vcpus(ledger, runstate_ns(use, RUNSTATE_WAITING))),
			 "blocked",
			 page_figure(ns_to_vcpus(ledger, runstate_ns(use, RUNSTATE_BLOCKED))),
			 "disk", page_figure(use->ns[VCPU_ON_DISK] / unit_ns), "network",
			 page_figure(use->ns[VCPU_ON_NETWORK] / unit_ns));
}

static json_t *domain_json(struct page *page, const struct domain_entry *entry)
{
	const struct domain *domain = entry->domain;
	const struct layers use = timeline_layers(&page->timeline, domain, WHOLE_WINDOW);
	json_t *object = json_object(), *layers = json_array();

	for (size_t layer = 0; layer < NR_LAYERS; layer++)
		json_array_append_new(layers, page_figure(use.cpus[layer]));
	json_set(object, "key", json_integer(domain->key));
	json_set(object, "node", json_integer(node_of_domain(&page->tree, domain)->id));
	json_set(object, "domid",
		 domain->domid == IDLE_DOMID ? json_null() : json_integer(domain->domid));
	json_set(object, "type", json_text(domain_type_title(domain)));
	json_set(object, "vcpus", json_integer(domain->vcpus));
	json_set(object, "release", page_text(domain->facts.release));
	json_set(object, "lost", json_integer(entry->tally.lost));
	json_set(object, "filtered", json_integer(entry->tally.filtered));
	json_set(object, "cpus", page_figure(entry->use.cpus));
	json_set(object, "layers", layers);
	json_set(object, "times", times_json(page->account->vcpus, domain));
	return object;
}

/*
 * A domain that ran or waited has a lane even without samples, unless the filter selects only some
 * samples of a domain.
 */
static json_t *domains_json(struct page *page)
{
	const struct account *account = page->account;
	json_t *list = json_array();

	for (size_t i = 0; i < account->entries->len; i++) {
		const struct domain_entry *entry = account_entry(account, i);

		if (!page->has_stacks[entry->domain->key] &&
		    !(entry->is_shown && takes_whole_domains(account->options->filter) &&
		      (entry->use.cpus > 0 || times_of(account->vcpus, entry->domain))))
			continue;
		g_ptr_array_add(page->domains, (void *)entry->domain);
		json_array_append_new(list, domain_json(page, entry));
	}
	return list;
}

/*
 * The domains' names by key, also of those that the filter leaves out, since they can be holders.
 */
static json_t *names_json(const struct session *session)
{
	json_t *list = json_array();

	for (size_t key = 0; key < session->by_key->len; key++) {
		const struct domain *domain = key ? session_domain(session, key) : NULL;

		json_array_append_new(
			list, page_text(domain ? domain_title(domain->domid, domain->name) : NULL));
	}
	return list;
}

static json_t *waits_json(const struct account *account)
{
	json_t *list = json_array();
	const struct wait *wait;

	for (size_t i = 0; (wait = wait_at(account->waits, i)); i++) {
		const struct wait_work *work = wait->work ? wait->work->pdata[0] : NULL;

		if (shows_domain(account, wait->domain))
			json_array_append_new(
				list,
				json_pack("{si si sb sf so so so}", "domain", wait->domain->key,
					  "holder", wait->holder ? wait->holder->key : 0, "isCap",
					  wait->cause == BEHIND_CAP, "seconds", wait->ns / 1e9,
					  "symbol",
					  page_text(work ? work->symbol ?: work->image : NULL),
					  "process", page_text(work ? work->process : NULL),
					  "percent",
					  page_figure(work ? work_percent(wait, work) : NAN)));
	}
	return list;
}

static json_t *findings_json(const struct account *account, const char *report_command)
{
	g_autoptr(GArray) findings = list_findings(account, report_command);
	json_t *list = json_array();

	for (size_t i = 0; i < findings->len; i++) {
		const struct finding *finding = &g_array_index(findings, struct finding, i);

		json_array_append_new(list, json_pack("{ss so so}", "kind",
						      finding_kind_names[finding->kind], "text",
						      page_text(finding->text), "command",
						      page_text(finding->command)));
	}
	return list;
}

static void set_host(json_t *object, const struct account *account)
{
	const struct ledger *ledger = account->ledger;
	const struct filter *filter = account->options->filter;

	json_set(object, "knowsCpus", json_boolean(ledger->knows_time));
	json_set(object, "timesSamples", json_boolean(times_samples(account)));
	json_set(object, "busy", page_figure(ledger->whole.busy));
	json_set(object, "idle", page_figure(ledger->whole.idle));
	json_set(object, "unaccounted", page_figure(ledger->whole.unaccounted));
	json_set(object, "inXen", page_figure(xen_percent(account)));
	json_set(object, "knownSeconds", json_real(account->vcpus->known_ns / 1e9));
	json_set(object, "isFiltered",
		 json_boolean(filter->domains || !takes_whole_domains(filter)));
}

static json_t *session_json(const struct account *account)
{
	const struct session *session = account->session;
	const struct session_info *info = &session->info;
	uint64_t unwound = unwound_samples(&account->total);
	json_t *object = json_object();

	json_set(object, "host", page_text(info->host));
	json_set(object, "source", page_text(info->source));
	json_set(object, "isLinux", json_boolean(is_from_perf(info)));
	json_set(object, "hypervisor",
		 json_text(has_hypervisor(account) ? hypervisor_names(info)->title : NULL));
	json_set(object, "event", page_text(session->events[account->columns.events[0]].name));
	json_set(object, "rate", json_integer(info->rate));
	json_set(object, "cpus", json_integer(info->cpus));
	json_set(object, "isDated", json_boolean(info->started_ns));
	json_set(object, "sinceMs", json_integer(session->since_ns / 1000000));
	json_set(object, "untilMs", json_integer(session->until_ns / 1000000));
	json_set(object, "seconds", json_real(session->elapsed_ns / 1e9));
	json_set(object, "achievedRate",
		 page_figure(falls_short_of_rate(account->ledger) ? achieved_rate(account->ledger) :
								    NAN));
	json_set(object, "samples", json_integer(account->columns.totals[0].samples));
	json_set(object, "lost", json_integer(account->total.lost));
	set_host(object, account);
	json_set(object, "completeStacks",
		 account->has_stacks && unwound ?
			 json_real(percent(unwound - account->total.cut_short, unwound)) :
			 json_null());
	json_set(object, "warnings", page_warnings(account->warnings));
	return object;
}

/*
 * Four numbers for each node: the distance back to its parent, its frame, and its self samples and
 * self weight.
 */
static void write_nodes(FILE *out, const struct page *page)
{
	for (size_t i = 0; i < page->tree.nodes->values->len; i++) {
		const struct page_node *node = page_node_at(&page->tree, i);

		fprintf(out, "%s%" PRIu32 ",%" PRIu32 ",%" PRIu64 ",%" PRIu64, i ? "," : "",
			node->id - node->parent, node->frame, node->amount.samples,
			weight_as_count(page->account, node->amount.weight));
	}
}

void write_page_data(FILE *out, const struct account *account, struct page_commands commands)
{
	g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) domains = g_ptr_array_new();
	g_autofree bool *has_stacks = g_new0(bool, account->session->by_key->len);
	struct page page = { account, .nodes = nodes, .domains = domains,
			     .has_stacks = has_stacks };
	json_auto_t *data = session_json(account);

	page_tree_init(&page.tree);
	page.tree.has_callers = account->has_stacks;
	page_tree_use(&page.tree, account);
	timeline_init(&page.timeline, account);
	add_stacks(&page);

	set_page_steps(data, &page.timeline);
	json_set(data, "command", page_text(commands.of_session));
	json_set(data, "findings", findings_json(account, commands.of_window));
	json_set(data, "domains", domains_json(&page));
	json_set(data, "names", names_json(account->session));
	json_set(data, "waits", waits_json(account));
	json_set(data, "frames", json_incref(page.tree.frames));

	fputc('{', out);
	write_page_members(out, data);
	fputs(",\"nodes\":[", out);
	write_nodes(out, &page);
	fputs("],\"series\":[", out);
	write_domain_series(out, &page.timeline, domains);
	fputs("],\"holders\":[", out);
	write_holder_series(out, &page.timeline);
	fputs("],\"cells\":[", out);
	write_cell_series(out, &page.timeline, nodes);
	fputs("]}", out);

	timeline_deinit(&page.timeline);
	page_tree_deinit(&page.tree);
}
