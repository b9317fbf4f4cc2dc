// SPDX-License-Identifier: GPL-2.0-or-later
/* What the page shows.  page/profile.js reads it. */
#include "export/html.h"
#include "export/timeline.h"
#include "util/text.h"

#define JSON_STYLE (JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6) | JSON_EMBED)

/* Stacks form a tree, whose root is node 0.  A node comes after its parent. */
struct node {
	uint32_t id, parent, frame;
	uint64_t samples; /* That end here. */
};

/* Only what passes the filter. */
struct page_domain {
	uint32_t frame;
	bool is_listed;
	struct amount modes[NR_MODES];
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

static uint32_t function_frame(struct page *page, const struct function *function)
{
	uint32_t *frame = &page->frame_of_function[function->id];

	if (!*frame)
		*frame = 1 + find_frame(page, function->name,
					function->mode == MODE_CUT_SHORT ?
						"cut" :
						mode_names[function->mode],
					function->image);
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
		*node = (struct node){ page->nodes->values->len, key[0], frame, 0 };
	return node;
}

static void add_stack(struct page *page, const struct stack *stack)
{
	const struct leaf *leaf = stack->leaf;
	struct page_domain *domain = &page->domains[leaf->key.domain];
	struct node *node;

	domain->modes[leaf->key.mode].samples += stack->samples;
	domain->modes[leaf->key.mode].weight += stack->weight;

	/* Idle time is one box beside the domains, which the page can leave out. */
	if (leaf->key.mode == MODE_IDLE) {
		child_of(page, NULL, function_frame(page, leaf->function))->samples +=
			stack->samples;
		return;
	}
	if (!domain->is_listed)
		domain->frame = add_frame(
			page, shown_name(session_domain(page->account->session, leaf->key.domain)),
			"domain", NULL);
	domain->is_listed = true;

	node = child_of(page, NULL, domain->frame);
	if (leaf->key.process)
		node = child_of(page, node, find_frame(page, leaf->key.process, "process", NULL));
	if (!page->account->has_stacks)
		node = child_of(page, node, find_frame(page, leaf->function->image, "image", NULL));
	for (size_t i = stack->depth; i--;)
		node = child_of(
			page, node,
			function_frame(page, stack_function(page->account->stacks, stack, i)));
	node->samples += stack->samples;
}

/* How many CPUs @amount of a domain's work kept busy on average; negative if unknown. */
static double cpus_of(const struct account *account, const struct domain_entry *entry,
		      struct amount amount)
{
	const double *weights = entry->tally.mode_weights;
	double work = weights[MODE_XEN] + weights[MODE_KERNEL] + weights[MODE_USER];

	if (!is_metered(account))
		return cpus_worth(account, amount.samples);
	return cpus_for(account, entry->tally.awake_ns) * amount.weight / MAX(work, 1);
}

static bool knows_cpus(const struct account *account)
{
	return is_metered(account) || cpus_worth(account, 1) >= 0;
}

/* In CPUs, or else in samples. */
static json_t *use_json(const struct account *account, const struct domain_entry *entry,
			const struct amount *amounts, size_t steps)
{
	json_t *list = json_array();

	for (size_t i = 0; amounts && i < steps * MODE_IDLE; i++)
		json_array_append_new(
			list, knows_cpus(account) ?
				      json_real(steps * cpus_of(account, entry, amounts[i])) :
				      json_integer(amounts[i].samples));
	return list;
}

static json_t *domains_json(const struct page *page, const struct timeline *timeline)
{
	const struct account *account = page->account;
	json_t *list = json_array();

	for (size_t i = 0; i < account->entries->len; i++) {
		const struct domain_entry *entry = account_entry(account, i);
		const struct domain *domain = entry->domain;
		const struct page_domain *shown = &page->domains[domain->key];

		if (!shown->is_listed)
			continue;
		json_array_append_new(
			list,
			json_pack("{si so s s? si so sI so so}", "frame", shown->frame, "domid",
				  domain->domid == IDLE_DOMID ? json_null() :
								json_integer(domain->domid),
				  "type", domain_type_title(domain), "vcpus", domain->vcpus,
				  "release", safe_text(domain->facts.release), "lost",
				  (json_int_t)entry->tally.lost, "use",
				  use_json(account, entry, shown->modes, 1), "timeline",
				  use_json(account, entry, timeline_of(timeline, domain),
					   timeline->steps)));
	}
	return list;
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
	json_set(object, "started", json_integer(info->started));
	json_set(object, "seconds", json_real(session->elapsed_ns / 1e9));
	json_set(object, "samples", json_integer(account->columns.totals[0].samples));
	json_set(object, "lost", json_integer(account->total.lost));
	json_set(object, "knowsCpus", json_boolean(knows_cpus(account)));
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

/* Three numbers for each: how far back its parent is, its frame, and its own samples. */
static void write_nodes(FILE *out, const GPtrArray *nodes)
{
	for (size_t i = 0; i < nodes->len; i++) {
		const struct node *node = nodes->pdata[i];

		fprintf(out, "%s%" PRIu32 ",%" PRIu32 ",%" PRIu64, i ? "," : "",
			node->id - node->parent, node->frame, node->samples);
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
	write_nodes(out, nodes->values);
	fputs("]}", out);
}
