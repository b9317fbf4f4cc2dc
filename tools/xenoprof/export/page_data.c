// SPDX-License-Identifier: GPL-2.0-or-later
/* What the page shows.  page/profile.js reads it. */
#include "export/html.h"

#include "account/timeline.h"
#include "util/text.h"

#define JSON_STYLE (JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6) | JSON_EMBED)

/* Stacks form a tree, whose root is node 0.  A node comes after its parent. */
struct node {
	uint32_t id, parent, frame;
	struct amount amount; /* Of the stacks that end here. */
};

/* Only what passes the filter. */
struct page_domain {
	uint32_t frame;
	bool is_listed;
	double weights[NR_LAYERS];
};

struct page {
	const struct account *account;
	json_t *frames; /* Each is [name, kind, image]. */
	struct dictionary *frame_ids, *nodes;
	uint32_t *frame_of_function; /* Plus 1; 0 until it is needed. */
	struct page_domain *domains; /* By key. */
};

static json_t *safe_text(const char *text)
{
	g_autofree char *safe = text ? escape_for_terminal(text) : NULL;

	return json_text(safe);
}

static uint32_t add_frame(struct page *page, const char *name, const char *kind, const char *image)
{
	json_array_append_new(page->frames,
			      json_pack("[oso]", safe_text(name), kind, safe_text(image)));
	return json_array_size(page->frames) - 1;
}

/* Equal names are one frame, as they are one row in a report. */
static uint32_t find_frame(struct page *page, const char *name, const char *kind, const char *image)
{
	g_autofree char *key =
		g_strdup_printf("%s %zu %s%s", kind, strlen(name), name, image ?: "");
	uint32_t *id = dictionary_get(page->frame_ids, key, strlen(key));

	if (!*id)
		*id = add_frame(page, name, kind, image) + 1;
	return *id - 1;
}

static const char *kind_of(enum mode mode)
{
	return mode_name(mode) ?: mode == MODE_CUT_SHORT ? "cut" : "unsampled";
}

static uint32_t function_frame(struct page *page, const struct function *function)
{
	uint32_t *frame = &page->frame_of_function[function->id];

	if (!*frame)
		*frame = 1 +
			 find_frame(page, function->name, kind_of(function->mode), function->image);
	return *frame - 1;
}

static const char *shown_name(const struct domain *domain)
{
	return domain_title(domain->domid, domain->name);
}

static struct node *child_of(struct page *page, const struct node *parent, uint32_t frame)
{
	const uint32_t key[] = { parent ? parent->id : 0, frame };
	struct node *node = dictionary_get(page->nodes, key, sizeof(key));

	if (!node->id)
		*node = (struct node){ page->nodes->values->len, key[0], frame, {} };
	return node;
}

static uint32_t domain_frame(struct page *page, const struct domain *domain)
{
	struct page_domain *shown = &page->domains[domain->key];

	if (!shown->is_listed)
		shown->frame = add_frame(page, shown_name(domain), "domain", NULL);
	shown->is_listed = true;
	return shown->frame;
}

static void add_stack(struct page *page, const struct stack *stack)
{
	const struct leaf *leaf = stack->leaf;
	const struct origin *origin = leaf->origin;
	g_autofree char *served = served_frame_name(page->account->session, origin);
	struct node *node;

	/* Idle time is one box beside the domains, which the page can leave out. */
	if (origin->mode == MODE_IDLE) {
		add_amount(&child_of(page, NULL, function_frame(page, leaf->function))->amount,
			   stack->amount);
		return;
	}
	page->domains[origin->domain].weights[MIN(origin->mode, LAYER_UNSAMPLED)] +=
		stack->amount.weight;

	node = child_of(page, NULL,
			domain_frame(page, session_domain(page->account->session, origin->domain)));
	if (served)
		node = child_of(page, node, find_frame(page, served, "serves", NULL));
	if (origin->process)
		node = child_of(page, node, find_frame(page, origin->process, "process", NULL));
	if (!page->account->has_stacks)
		node = child_of(page, node, find_frame(page, leaf->function->image, "image", NULL));
	for (size_t i = stack->depth; i--;)
		node = child_of(
			page, node,
			function_frame(page, stack_function(page->account->stacks, stack, i)));
	add_amount(&node->amount, stack->amount);
}

static json_t *figure_json(double figure)
{
	return isfinite(figure) ? json_real(figure) : json_null();
}

static json_t *append_layers(json_t *list, const double *layers)
{
	for (size_t layer = 0; layer < NR_LAYERS; layer++)
		json_array_append_new(list, figure_json(layers[layer]));
	return list;
}

static json_t *domain_json(const struct page *page, const struct domain_entry *entry,
			   const struct timeline *timeline)
{
	const struct domain *domain = entry->domain;
	const struct layers use = timeline_layers(timeline, domain, WHOLE_WINDOW);
	json_t *object = json_object(), *steps = json_array();

	for (size_t step = 0; step < timeline->steps; step++)
		append_layers(steps, timeline_layers(timeline, domain, step).cpus);
	json_set(object, "frame", json_integer(page->domains[domain->key].frame));
	json_set(object, "domid",
		 domain->domid == IDLE_DOMID ? json_null() : json_integer(domain->domid));
	json_set(object, "type", json_text(domain_type_title(domain)));
	json_set(object, "vcpus", json_integer(domain->vcpus));
	json_set(object, "release", safe_text(domain->facts.release));
	json_set(object, "lost", json_integer(entry->tally.lost));
	json_set(object, "filtered", json_integer(entry->tally.filtered));
	json_set(object, "cpus", figure_json(entry->use.cpus));
	json_set(object, "use", append_layers(json_array(), use.cpus));
	json_set(object, "split",
		 append_layers(json_array(), times_samples(page->account) ?
						     use.cpus :
						     page->domains[domain->key].weights));
	json_set(object, "timeline", steps);
	return object;
}

/* A domain that took time has a lane even without a sample, unless the filter is by samples. */
static json_t *domains_json(struct page *page, const struct timeline *timeline)
{
	const struct account *account = page->account;
	json_t *list = json_array();

	for (size_t i = 0; i < account->entries->len; i++) {
		const struct domain_entry *entry = account_entry(account, i);

		if (entry->is_shown && entry->use.cpus > 0 &&
		    takes_whole_domains(account->options->filter))
			child_of(page, NULL, domain_frame(page, entry->domain));
		if (page->domains[entry->domain->key].is_listed)
			json_array_append_new(list, domain_json(page, entry, timeline));
	}
	return list;
}

static void set_host(json_t *object, const struct account *account)
{
	const struct ledger *ledger = account->ledger;
	const struct filter *filter = account->options->filter;

	json_set(object, "knowsCpus", json_boolean(ledger->knows_time));
	json_set(object, "busy", figure_json(ledger->whole.busy));
	json_set(object, "idle", figure_json(ledger->whole.idle));
	json_set(object, "unaccounted", figure_json(ledger->whole.unaccounted));
	json_set(object, "inXen", figure_json(xen_percent(account)));
	json_set(object, "isFiltered",
		 json_boolean(filter->domains || !takes_whole_domains(filter)));
}

static json_t *session_json(const struct account *account)
{
	const struct session *session = account->session;
	const struct session_info *info = &session->info;
	uint64_t busy = busy_samples(&account->total);
	json_t *object = json_object(), *warnings = json_array();

	json_set(object, "host", safe_text(info->host));
	json_set(object, "source", safe_text(info->source));
	json_set(object, "event", safe_text(session->events[account->columns.events[0]].name));
	json_set(object, "rate", json_integer(info->rate));
	json_set(object, "cpus", json_integer(info->cpus));
	json_set(object, "started",
		 json_integer(info->started_ns ? session->since_ns / NS_PER_SECOND : 0));
	json_set(object, "seconds", json_real(session->elapsed_ns / 1e9));
	json_set(object, "window", json_real((session->until_ns - session->since_ns) / 1e9));
	json_set(object, "achievedRate",
		 figure_json(falls_short_of_rate(account->ledger) ? achieved_rate(account->ledger) :
								    NAN));
	json_set(object, "weight",
		 json_integer(weight_as_count(account, account->columns.totals[0].weight)));
	json_set(object, "samples", json_integer(account->columns.totals[0].samples));
	json_set(object, "lost", json_integer(account->total.lost));
	set_host(object, account);
	json_set(object, "completeStacks",
		 account->has_stacks && busy ?
			 json_real(percent(busy - account->total.cut_short, busy)) :
			 json_null());
	for (size_t i = 0; i < account->warnings->len; i++)
		json_array_append_new(warnings, safe_text(account->warnings->pdata[i]));
	json_set(object, "warnings", warnings);
	return object;
}

/* No name can end the script element, or begin a comment in it. */
static int write_escaped(const char *text, size_t size, void *out)
{
	for (size_t i = 0; i < size; i++)
		if (text[i] == '<')
			fputs("\\u003c", out);
		else
			putc_unlocked(text[i], out);
	return 0;
}

/* Four numbers for each: how far back its parent is, its frame, its own samples and weight. */
static void write_nodes(FILE *out, const struct account *account, const GPtrArray *nodes)
{
	for (size_t i = 0; i < nodes->len; i++) {
		const struct node *node = nodes->pdata[i];

		fprintf(out, "%s%" PRIu32 ",%" PRIu32 ",%" PRIu64 ",%" PRIu64, i ? "," : "",
			node->id - node->parent, node->frame, node->amount.samples,
			weight_as_count(account, node->amount.weight));
	}
}

void write_page_data(FILE *out, const struct account *account)
{
	const struct stack_table *table = account->stacks;
	g_autoptr(Dictionary) frame_ids = dictionary_create(sizeof(uint32_t));
	g_autoptr(Dictionary) nodes = dictionary_create(sizeof(struct node));
	g_autofree uint32_t *frame_of_function =
		g_new0(uint32_t, function_count(&table->functions));
	g_autofree struct page_domain *domains =
		g_new0(struct page_domain, account->session->by_key->len);
	struct page page = { account, json_array(), frame_ids, nodes, frame_of_function, domains };
	json_auto_t *data = session_json(account);
	struct timeline timeline;

	for (size_t i = 0; i < table->stacks->len; i++)
		if (is_of_first_event(account, table->stacks->pdata[i]))
			add_stack(&page, table->stacks->pdata[i]);

	timeline_init(&timeline, account);
	json_set(data, "steps", json_integer(timeline.steps));
	json_set(data, "domains", domains_json(&page, &timeline));
	json_set(data, "frames", page.frames);
	timeline_deinit(&timeline);

	fputc('{', out);
	json_dump_callback(data, write_escaped, out, JSON_STYLE);
	fputs(",\"nodes\":[", out);
	write_nodes(out, account, nodes->values);
	fputs("]}", out);
}
