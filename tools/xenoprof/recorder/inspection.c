// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/inspection.h"

#include "arch/native.h"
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

	unsigned int pending_jobs; /* Submitted to the inspector, and not collected yet. */
	uint64_t batch_end_ns; /* The end of the last batch. */

	char *failure;
	uint64_t failed_ns, retry_ns;
};

static void give_up(struct inspection *inspection, const char *failure)
{
	if (inspection->provider.is_open)
		inspection->backend->ops->set_task_loads(inspection->backend,
							 inspection->domain->key, NULL);
	provider_close(&inspection->provider);
	inspection->failure = inspection->failure ?: g_strdup(failure);
	inspection->failed_ns = inspection->batch_end_ns;
}

static void start(struct inspection *inspection)
{
	struct guest_memory **memories = inspection->options.memories;
	struct platform *platform = inspection->platform;
	g_autoptr(GError) reason = NULL;

	if (!NATIVE_CAN_INSPECT) {
		give_up(inspection, "inspection works only on x86-64");
	} else if (!inspection->backend->ops->set_task_loads) {
		give_up(inspection, "this source cannot identify a sample's task");
	} else if ((memories[0] = platform->open_memory(platform, inspection->domain, &reason)) &&
		   (memories[1] = platform->open_memory(platform, inspection->domain, &reason))) {
		inspection->inspector = inspector_start(&inspection->options);
		inspection->pending_jobs = 1;
	} else {
		guest_memory_close(memories[0]);
		give_up(inspection, reason->message);
	}
}

struct inspection *inspection_create(struct platform *platform, struct backend *backend,
				     const struct domain *domain, const struct guest_kernel *kernel,
				     int notify_fd)
{
	struct inspection *inspection = g_new(struct inspection, 1);

	*inspection = (struct inspection){
		.platform = platform,
		.backend = backend,
		.domain = domain,
		.options = { .kernel = *kernel,
			     .nr_vcpus = domain->vcpus,
			     .is_own_domain = domain->domid == platform->own_domid,
			     .notify_fd = notify_fd },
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
	g_free(inspection->failure);
	g_free(inspection);
}

/* @job may be NULL, and is then created by the first sample that has a task.  Returns the job. */
static struct inspector_job *add_tasks(struct inspector_job *job, const struct batch *batch,
				       const struct domain_delta *delta)
{
	const struct xenoprof2_sample *record;
	struct sampled_process *recent = NULL;

	for (uint32_t offset = delta->begin; offset < delta->end; offset += record->record.size) {
		const struct hints hints = hints_of(record = record_at(batch, offset));

		if (!hints.words)
			continue;
		job = job ?: inspector_job_create();
		recent = sampled_processes_add(job->scan.sampled_processes, recent, record,
					       hints.words, hints.code_frame);
	}
	return job;
}

void inspection_add_batch(struct inspection *inspection, const struct batch *batch,
			  bool with_stacks, const char *sysroot)
{
	struct inspector_job *job = NULL;

	for (size_t i = 0; inspection->provider.is_open && i < batch->deltas->len; i++)
		if (delta_at(batch, i)->key == inspection->domain->key)
			job = add_tasks(job, batch, delta_at(batch, i));
	inspection->batch_end_ns = batch->until_ns;
	if (!job)
		return;
	job->until_ns = batch->until_ns;
	job->scan.with_stacks = with_stacks;
	job->sysroot = g_strdup(sysroot);
	inspection->pending_jobs++;
	inspector_submit(inspection->inspector, job);
}

static void open_provider(struct inspection *inspection, const struct task_loads *loads)
{
	struct backend *backend = inspection->backend;

	if (!backend->ops->set_task_loads(backend, inspection->domain->key, loads)) {
		give_up(inspection,
			"Xen refused to record its samples' tasks (Xen's profiler is older than these tools, or the XSM policy forbids it)");
		return;
	}
	g_clear_pointer(&inspection->failure, g_free);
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

static void apply_scan(struct inspection *inspection, const struct inspector_job *job)
{
	struct provider *provider = &inspection->provider;
	const struct process_scan *scan = &job->scan;

	for (size_t i = 0; i < job->tables->len; i++)
		if (job->tables->pdata[i])
			take_tables(inspection,
				    ((struct guest_program *)scan->programs->pdata[i])->image,
				    job->tables->pdata[i]);
	for (size_t i = 0; i < scan->events->len; i++)
		process_table_apply(provider->processes,
				    &g_array_index(scan->events, struct process_event, i));
	provider->reported_until_ns = job->until_ns;

	if (process_table_size(provider->processes) > MAX_PROVIDED_ENTRIES)
		give_up(inspection, "it has more processes than a session allows for one guest");
}

/* Retries only an inspection that never began, so no session has had anything from it. */
static void retry_if_due(struct inspection *inspection, uint64_t now_ns)
{
	if (!inspection->failure || inspection->provider.processes || inspection->pending_jobs ||
	    now_ns < inspection->failed_ns + inspection->retry_ns)
		return;
	inspection->retry_ns *= 2;
	g_clear_pointer(&inspection->inspector, inspector_stop);
	start(inspection);
}

void inspection_collect_results(struct inspection *inspection, uint64_t now_ns)
{
	struct provider *provider = &inspection->provider;
	struct inspector_job *job;

	while (inspection->pending_jobs && (job = inspector_collect(inspection->inspector))) {
		inspection->pending_jobs--;
		if (job->loads)
			open_provider(inspection, job->loads);
		else if (provider->is_open)
			apply_scan(inspection, job);
		if (job->failure)
			give_up(inspection, job->failure);
		inspector_job_destroy(job);
	}
	if (provider->is_open && !inspection->pending_jobs)
		provider->reported_until_ns = inspection->batch_end_ns;
	provider_prune(provider, now_ns);
	retry_if_due(inspection, now_ns);
}

const struct provider *inspection_provider(const struct inspection *inspection)
{
	return &inspection->provider;
}

bool inspection_is_settled(const struct inspection *inspection)
{
	return inspection->provider.is_open || inspection->failure;
}

bool inspection_needs_restart(const struct inspection *inspection,
			      const struct guest_kernel *kernel, uint64_t since_ns)
{
	return memcmp(kernel, &inspection->options.kernel, sizeof(*kernel)) ||
	       (inspection->failure && inspection->provider.processes &&
		since_ns > inspection->failed_ns);
}

const char *inspection_failure(const struct inspection *inspection)
{
	return inspection->failure;
}
