// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/sampler.h"

#include <time.h>
#include <unistd.h>

/* Enough for a recorder that is behind, where the page faults of a new batch would slow it more. */
#define MAX_SPARES 8

struct own_process {
	pid_t pid;
	unsigned int uses;
	clockid_t clock;
	int64_t counted_ns;
};

void sampler_init(struct sampler *sampler, struct domain_table *domains)
{
	*sampler = (struct sampler){
		.domains = domains,
		.own_processes = g_array_new(false, false, sizeof(struct own_process)),
	};
	sampler_add_process(sampler, getpid());
}

void sampler_deinit(struct sampler *sampler)
{
	sampler_close(sampler);
	g_array_unref(sampler->own_processes);
}

static struct own_process *own_process_at(const struct sampler *sampler, size_t i)
{
	return &g_array_index(sampler->own_processes, struct own_process, i);
}

/* Returns the process's CPU time since the last call. */
static uint64_t take_time(struct own_process *process)
{
	int64_t before_ns = process->counted_ns;
	struct timespec time;

	if (!clock_gettime(process->clock, &time))
		process->counted_ns = MAX(time.tv_sec * NS_PER_SECOND + time.tv_nsec, before_ns);
	return process->counted_ns - before_ns;
}

void sampler_add_process(struct sampler *sampler, pid_t pid)
{
	struct own_process process = { .pid = pid, .uses = 1 };

	for (size_t i = 0; i < sampler->own_processes->len; i++)
		if (own_process_at(sampler, i)->pid == pid && own_process_at(sampler, i)->uses++)
			return;
	if (clock_getcpuclockid(pid, &process.clock))
		return;
	take_time(&process);
	g_array_append_val(sampler->own_processes, process);
}

void sampler_remove_process(struct sampler *sampler, pid_t pid)
{
	for (size_t i = sampler->own_processes->len; i--;)
		if (own_process_at(sampler, i)->pid == pid && !--own_process_at(sampler, i)->uses)
			g_array_remove_index_fast(sampler->own_processes, i);
}

static void note_own_domain(struct sampler *sampler, struct batch *batch)
{
	struct domain_table *domains = sampler->domains;
	struct domain_delta delta = { .begin = batch->records->len };

	for (size_t i = 0; i < sampler->own_processes->len; i++)
		delta.increments[COUNT_PROFILER_NS] += take_time(own_process_at(sampler, i));
	for (size_t i = 0; !delta.key && i < domains->all->len; i++)
		if (is_own_domain(domains, host_domain_at(domains, i)))
			delta.key = host_domain_at(domains, i)->domain->key;
	for (size_t i = 0; i < batch->deltas->len; i++)
		batch->has_own_samples |= delta_at(batch, i)->key == delta.key &&
					  delta_at(batch, i)->end > delta_at(batch, i)->begin;
	domains->has_own_samples |= batch->has_own_samples;
	batch_add_delta(batch, &delta);
}

struct boundary sampler_drain(struct sampler *sampler)
{
	struct batch *batch;

	if (sampler->failure)
		return sampler->drained;
	batch = g_queue_pop_head(&sampler->spares) ?: batch_create();

	/* Read the clock before the copying, which can be long. */
	sampler->drained_us = g_get_monotonic_time();
	if (!sampler->backend->ops->drain(sampler->backend, batch, &sampler->failure)) {
		batch_destroy(batch);
		return sampler->drained;
	}
	batch->number = sampler->drained.batch;
	batch->from_ns = sampler->drained.time_ns ?: batch->until_ns;
	batch->until_ns = MAX(batch->until_ns, batch->from_ns);
	batch->sampling = sampler->sampling;
	batch->has_stopped |= sampler->needs_restart;
	domain_table_update(sampler->domains, batch);
	note_own_domain(sampler, batch);
	g_queue_push_tail(&sampler->batches, batch);

	sampler->cpus = batch->cpus;
	sampler->starved_cpus = batch->starved_cpus;
	sampler->xen_bytes = batch->xen_bytes;
	if (!batch->has_stopped)
		sampler->ran_ns = batch->until_ns;
	return sampler->drained = (struct boundary){ batch->number + 1, batch->until_ns };
}

bool sampler_open(struct sampler *sampler, struct backend *backend, GError **error)
{
	if (!backend->ops->open(backend, error))
		return false;
	sampler->backend = backend;
	sampler->drained.time_ns = 0;
	memset(&sampler->sampling, 0, sizeof(sampler->sampling));
	sampler_drain(sampler);
	return true;
}

static void stop(struct sampler *sampler)
{
	if (sampler->is_running)
		sampler->backend->ops->stop(sampler->backend);
	sampler->is_running = false;
}

void sampler_close(struct sampler *sampler)
{
	if (!sampler->backend)
		return;
	stop(sampler);
	domain_table_clear(sampler->domains);
	sampler->backend->ops->close(sampler->backend);
	sampler->backend = NULL;
	sampler->needs_restart = false;
	g_queue_clear_full(&sampler->batches, (GDestroyNotify)batch_destroy);
	g_queue_clear_full(&sampler->spares, (GDestroyNotify)batch_destroy);
	g_clear_error(&sampler->failure);
}

bool sampler_change(struct sampler *sampler, const struct sampling *sampling,
		    struct boundary *boundary_ret, GError **error)
{
	struct backend *backend = sampler->backend;
	bool was_running = sampler->is_running, runs = sampling->source || sampling->has_meter;

	if (runs != was_running || memcmp(sampling, &sampler->sampling, sizeof(*sampling)))
		stop(sampler);
	*boundary_ret = sampler_drain(sampler);
	sampler->needs_restart &= runs;
	if (sampler->is_running || !runs || sampler->failure)
		return true;

	sampler->is_running = backend->ops->start(backend, sampling, error);
	if (sampler->is_running) {
		sampler->sampling = *sampling;
		sampler->needs_restart = false;
		return true;
	}

	/* Samples that the source took during its failed start belong to no session. */
	sampler_drain(sampler);
	if (was_running) {
		sampler->is_running = backend->ops->start(backend, &sampler->sampling, NULL);
		sampler->needs_restart = !sampler->is_running;
	}
	return false;
}

void sampler_recycle(struct sampler *sampler)
{
	struct batch *batch = g_queue_pop_head(&sampler->batches);

	if (sampler->spares.length == MAX_SPARES) {
		batch_destroy(batch);
		return;
	}
	batch_empty(batch);
	g_queue_push_head(&sampler->spares, batch);
}

uint64_t sampler_now(const struct sampler *sampler)
{
	return sampler->drained.time_ns + (g_get_monotonic_time() - sampler->drained_us) * 1000;
}
