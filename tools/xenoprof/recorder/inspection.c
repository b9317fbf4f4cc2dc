// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/inspection.h"

#include "inspect/inspector.h"
#include "recorder/stacks.h"

/* A guest that is booting can be inspected a little later.  Each failure doubles this. */
#define RETRY_NS 1000000000ULL

struct inspection {
	struct provider provider;
	struct platform *platform;
	struct backend *backend;
	const struct domain *domain;
	struct inspector_options options;
	struct inspector *inspector; /* NULL if it could not start. */

	unsigned int errands; /* Submitted to the inspector, and not collected yet. */
	uint64_t seen_ns; /* The end of the last batch. */

	char *trouble;
	uint64_t troubled_ns, retry_ns;
};

static void give_up(struct inspection *inspection, const char *trouble)
{
	if (inspection->provider.is_open)
		inspection->backend->ops->set_task_loads(inspection->backend,
							 inspection->domain->key, NULL);
	provider_close(&inspection->provider);
	inspection->trouble = inspection->trouble ?: g_strdup(trouble);
	inspection->troubled_ns = inspection->seen_ns;
}

static void start(struct inspection *inspection)
{
	struct guest_memory **memories = inspection->options.memories;
	struct platform *platform = inspection->platform;
	g_autoptr(GError) reason = NULL;

	if (!inspection->backend->ops->set_task_loads) {
		give_up(inspection, "this source cannot tell a sample's task");
	} else if ((memories[0] = platform->open_memory(platform, inspection->domain, &reason)) &&
		   (memories[1] = platform->open_memory(platform, inspection->domain, &reason))) {
		inspection->inspector = inspector_start(&inspection->options);
		inspection->errands = 1;
	} else {
		guest_memory_close(memories[0]);
		give_up(inspection, reason->message);
	}
}

struct inspection *inspection_create(struct platform *platform, struct backend *backend,
				     const struct domain *domain, const struct guest_kernel *kernel,
				     int news_fd)
{
	struct inspection *inspection = g_new(struct inspection, 1);

	*inspection = (struct inspection){
		.platform = platform,
		.backend = backend,
		.domain = domain,
		.options = { .kernel = *kernel,
			     .nr_vcpus = domain->vcpus,
			     .is_own_domain = domain->domid == platform->own_domid,
			     .news_fd = news_fd },
		.retry_ns = RETRY_NS,
	};
	start(inspection);
	return inspection;
}

void inspection_destroy(struct inspection *inspection)
{
	give_up(inspection, NULL);
	g_clear_pointer(&inspection->inspector, inspector_stop);
	process_table_destroy(inspection->provider.processes);
	g_free(inspection->trouble);
	g_free(inspection);
}

/* @job may be NULL, and is then created by the first sample that has a task.  Returns the job. */
static struct errand *add_tasks(struct errand *errand, const struct batch *batch,
				const struct yield *yield)
{
	const struct xenoprof2_sample *record;
	struct sighting *recent = NULL;

	for (uint32_t offset = yield->begin; offset < yield->end; offset += record->record.size) {
		const struct hints hints = hints_of(record = record_at(batch, offset));

		if (!hints.words)
			continue;
		errand = errand ?: errand_create();
		recent = add_sighting(errand->look.sightings, recent, record, hints.words,
				      hints.code_frame);
	}
	return errand;
}

void inspection_see(struct inspection *inspection, const struct batch *batch, bool with_stacks,
		    const char *sysroot)
{
	struct errand *errand = NULL;

	for (size_t i = 0; inspection->provider.is_open && i < batch->yields->len; i++)
		if (yield_at(batch, i)->key == inspection->domain->key)
			errand = add_tasks(errand, batch, yield_at(batch, i));
	inspection->seen_ns = batch->until_ns;
	if (!errand)
		return;
	errand->until_ns = batch->until_ns;
	errand->look.with_stacks = with_stacks;
	errand->sysroot = g_strdup(sysroot);
	inspection->errands++;
	inspector_give(inspection->inspector, errand);
}

static void open_provider(struct inspection *inspection, const struct task_loads *loads)
{
	struct backend *backend = inspection->backend;

	if (!backend->ops->set_task_loads(backend, inspection->domain->key, loads)) {
		give_up(inspection,
			"Xen refused to tell its samples' tasks, as its profiler is older than these tools or its policy forbids that");
		return;
	}
	g_clear_pointer(&inspection->trouble, g_free);
	inspection->provider.processes = process_table_create();
	inspection->provider.is_open = true;
}

static void take_tables(struct inspection *inspection, struct image *program, struct image *tables)
{
	program_set_symbols(program, tables->table, tables->base, tables->has_all_symbols);
	if (!program->rules) {
		program->rules = g_steal_pointer(&tables->rules);
		program->rules_base = tables->rules_base;
	}
	inspection->provider.symbols_version++;
}

static void take_look(struct inspection *inspection, const struct errand *errand)
{
	struct provider *provider = &inspection->provider;
	const struct census_look *look = &errand->look;

	for (size_t i = 0; i < errand->tables->len; i++)
		if (errand->tables->pdata[i])
			take_tables(inspection,
				    ((struct guest_program *)look->programs->pdata[i])->image,
				    errand->tables->pdata[i]);
	for (size_t i = 0; i < look->events->len; i++)
		process_table_apply(provider->processes,
				    &g_array_index(look->events, struct process_event, i));
	provider->told_until_ns = errand->until_ns;

	if (process_table_size(provider->processes) > MAX_PROVIDED_ENTRIES)
		give_up(inspection, "it has more processes than a session takes of one guest");
}

/* Retries only an inspection that never began, so no session has had anything from it. */
static void retry_if_due(struct inspection *inspection, uint64_t now_ns)
{
	if (!inspection->trouble || inspection->provider.processes || inspection->errands ||
	    now_ns < inspection->troubled_ns + inspection->retry_ns)
		return;
	inspection->retry_ns *= 2;
	g_clear_pointer(&inspection->inspector, inspector_stop);
	start(inspection);
}

void inspection_take_news(struct inspection *inspection, uint64_t now_ns)
{
	struct provider *provider = &inspection->provider;
	struct errand *errand;

	while (inspection->errands && (errand = inspector_take(inspection->inspector))) {
		inspection->errands--;
		if (errand->loads)
			open_provider(inspection, errand->loads);
		else if (provider->is_open)
			take_look(inspection, errand);
		if (errand->trouble)
			give_up(inspection, errand->trouble);
		errand_destroy(errand);
	}
	if (provider->is_open && !inspection->errands)
		provider->told_until_ns = inspection->seen_ns;
	provider_prune(provider, now_ns);
	retry_if_due(inspection, now_ns);
}

const struct provider *inspection_provider(const struct inspection *inspection)
{
	return &inspection->provider;
}

bool inspection_is_settled(const struct inspection *inspection)
{
	return inspection->provider.is_open || inspection->trouble;
}

bool inspection_is_spent(const struct inspection *inspection, const struct guest_kernel *kernel,
			 uint64_t since_ns)
{
	return memcmp(kernel, &inspection->options.kernel, sizeof(*kernel)) ||
	       (inspection->trouble && inspection->provider.processes &&
		since_ns > inspection->troubled_ns);
}

const char *inspection_trouble(const struct inspection *inspection)
{
	return inspection->trouble;
}
