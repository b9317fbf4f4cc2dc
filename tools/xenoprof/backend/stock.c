// SPDX-License-Identifier: GPL-2.0-or-later
#include "backend/stock.h"

#include <errno.h>

#include "backend/runstates.h"
#include "host/claim.h"

#define FOLLOW_INTERVAL_US 100000
#define DOMAINS_PER_CALL 256
#define MAX_CPUS 8192

static struct stock *stock_of(struct backend *backend)
{
	return (struct stock *)backend;
}

static void destroy_domain(void *data)
{
	struct stock_domain *domain = data;

	sample_queue_clear(&domain->queue);
	g_free(domain->task_loads);
	g_free(domain->vcpu_times);
	g_free(domain);
}

void stock_init(struct stock *stock, const struct backend_ops *ops, struct host *host)
{
	stock->backend = (struct backend){ ops, -1 };
	stock->host = host;
	g_mutex_init(&stock->lock);
	g_cond_init(&stock->wake);
	stock->domains = g_ptr_array_new_with_free_func(destroy_domain);
	stock->new_domains = domain_list_create();
}

void stock_destroy(struct backend *backend)
{
	struct stock *stock = stock_of(backend);

	g_ptr_array_unref(stock->new_domains);
	g_ptr_array_unref(stock->domains);
	g_cond_clear(&stock->wake);
	g_mutex_clear(&stock->lock);
	g_free(stock);
}

static void add_domain(struct stock *stock, const xc_domaininfo_t *info)
{
	struct stock_domain *own = g_new(struct stock_domain, 1);
	struct domain *domain = domain_create(next_domain_key(), info->domain, NULL);

	host_describe_domain(stock->host, domain, info->handle, info->flags & XEN_DOMINF_hvm_guest);
	domain->vcpus = info->max_vcpu_id + 1;
	*own = (struct stock_domain){ .key = domain->key,
				      .vcpus = domain->vcpus,
				      .info = *info,
				      .is_wanted = true,
				      .vcpu_times = g_new0(uint64_t, domain->vcpus) };
	stock->have_domains_changed |= is_sampled(own);
	g_ptr_array_add(stock->domains, own);
	g_ptr_array_add(stock->new_domains, domain);
}

static void see_domain(struct stock *stock, GHashTable *unseen, const xc_domaininfo_t *info)
{
	struct stock_domain *domain = g_hash_table_lookup(unseen, GUINT_TO_POINTER(info->domain));

	if (info->flags & XEN_DOMINF_dying || info->max_vcpu_id == XEN_INVALID_MAX_VCPU_ID)
		return;
	if (!domain || memcmp(domain->info.handle, info->handle, sizeof(info->handle))) {
		add_domain(stock, info);
		return;
	}
	if (stock->is_running && info->cpu_time > domain->info.cpu_time)
		domain->queue.increments[COUNT_AWAKE_NS] += info->cpu_time - domain->info.cpu_time;
	stock->have_domains_changed |=
		domain->is_wanted && !domain->info.cpu_time && info->cpu_time;
	domain->info = *info;
	g_hash_table_remove(unseen, GUINT_TO_POINTER(info->domain));
}

static void add_idle_time(struct stock *stock)
{
	int count = MIN(xc_get_max_cpus(stock->host->control), MAX_CPUS);
	g_autofree xc_cpuinfo_t *cpus = g_new(xc_cpuinfo_t, MAX(count, 1));

	if (count <= 0 || xc_getcpuinfo(stock->host->control, count, cpus, &count))
		return;
	while (count--) {
		uint64_t before = stock->idle_times[count], now = cpus[count].idletime;

		/* An offline CPU's idle time is 0. */
		if (stock->is_running && before && now > before)
			stock->asleep_ns += now - before;
		stock->idle_times[count] = now;
	}
}

void stock_follow_domains(struct stock *stock)
{
	int room = MIN(stock->domains->len + 4, DOMAINS_PER_CALL), count = room;
	g_autofree xc_domaininfo_t *infos = g_new(xc_domaininfo_t, room);
	g_autoptr(GHashTable) unseen = g_hash_table_new(NULL, NULL);
	GHashTableIter iterator;
	void *gone;

	for (size_t i = 0; i < stock->domains->len; i++)
		if (!stock_domain_at(stock, i)->is_gone)
			g_hash_table_insert(
				unseen, GUINT_TO_POINTER(stock_domain_at(stock, i)->info.domain),
				stock_domain_at(stock, i));

	for (uint32_t next = 0;; next = infos[room - 1].domain + 1) {
		count = xc_domain_getinfolist(stock->host->control, next, room, infos);
		if (count < 0)
			return;
		for (int i = 0; i < count; i++)
			see_domain(stock, unseen, &infos[i]);
		if (count < room)
			break;
	}

	g_hash_table_iter_init(&iterator, unseen);
	while (g_hash_table_iter_next(&iterator, NULL, &gone)) {
		stock->have_domains_changed |= is_sampled(gone);
		((struct stock_domain *)gone)->is_gone = true;
	}
	add_idle_time(stock);
}

bool stock_open(struct backend *backend, GError **error)
{
	struct stock *stock = stock_of(backend);

	if (!host_claim(stock->host, error))
		return false;
	stock->idle_times = g_new0(uint64_t, MAX_CPUS);
	stock->runstates = runstates_create(stock->host, true);
	stock->idle_key = next_domain_key();
	g_ptr_array_add(stock->new_domains, domain_create(stock->idle_key, IDLE_DOMID, NULL));
	return true;
}

void stock_close(struct backend *backend)
{
	struct stock *stock = stock_of(backend);

	g_clear_pointer(&stock->runstates, runstates_destroy);
	g_ptr_array_set_size(stock->domains, 0);
	g_ptr_array_set_size(stock->new_domains, 0);
	g_clear_pointer(&stock->idle_times, g_free);
	host_release(stock->host);
}

/* A source that pauses vCPUs must leave alone the domains that nobody wants. */
bool stock_make_room(struct backend *backend, const struct room *room, G_GNUC_UNUSED GError **error)
{
	struct stock *stock = stock_of(backend);
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stock->lock);

	for (size_t i = 0; i < stock->domains->len; i++) {
		struct stock_domain *domain = stock_domain_at(stock, i);
		bool was_sampled = is_sampled(domain);

		domain->is_wanted =
			!g_hash_table_contains(room->unwanted, GUINT_TO_POINTER(domain->key));
		stock->have_domains_changed |= is_sampled(domain) != was_sampled;
	}
	return true;
}

static void *run(void *data)
{
	struct stock *stock = data;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stock->lock);

	for (int64_t followed_us = g_get_monotonic_time(); stock->is_running;) {
		int64_t wait_us;

		if (g_get_monotonic_time() >= followed_us + FOLLOW_INTERVAL_US) {
			followed_us = g_get_monotonic_time();
			stock_follow_domains(stock);
		}
		wait_us = stock->tick(stock);
		g_cond_wait_until(&stock->wake, &stock->lock, g_get_monotonic_time() + wait_us);
	}
	return NULL;
}

bool stock_prepare(struct stock *stock, const struct sampling *sampling, GError **error)
{
	stock->sampling = *sampling;
	return runstates_start(stock->runstates, sampling, error);
}

void stock_run(struct stock *stock)
{
	stock->needs_restart = false;
	stock->is_running = true;
	stock->thread = g_thread_new("sampler", run, stock);
}

void stock_halt(struct stock *stock)
{
	g_mutex_lock(&stock->lock);
	stock_follow_domains(stock);
	stock->is_running = false;
	g_cond_signal(&stock->wake);
	g_mutex_unlock(&stock->lock);
	g_thread_join(g_steal_pointer(&stock->thread));
}

void stock_put(struct stock *stock, struct stock_domain *domain, struct xenoprof2_sample *sample)
{
	sample->record.type = XENOPROF2_RECORD_SAMPLE;
	sample->domid = domain->info.domain;
	sample->cpu = UNKNOWN_ID;
	sample->time = g_get_monotonic_time() * 1000;
	sample_queue_put(&domain->queue, sample, &stock->queued_bytes);
}

bool stock_drain(struct backend *backend, struct batch *batch, GError **error)
{
	struct stock *stock = stock_of(backend);
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stock->lock);
	struct sample_queue idle = {};
	xc_physinfo_t machine = {};

	if (xc_physinfo(stock->host->control, &machine))
		return fail(error, "cannot list the CPUs: %s; see \"xl dmesg\"", g_strerror(errno));
	stock_follow_domains(stock);
	batch->until_ns = g_get_monotonic_time() * 1000;
	batch->cpus = machine.nr_cpus;
	batch->has_stopped = stock->is_running && stock->needs_restart;

	while (stock->new_domains->len)
		g_ptr_array_add(batch->new_domains, g_ptr_array_steal_index(stock->new_domains, 0));
	for (size_t i = 0; i < stock->domains->len; i++) {
		struct stock_domain *domain = stock_domain_at(stock, i);

		sample_queue_drain(&domain->queue, batch, domain->key, domain->is_gone);
		if (domain->is_gone)
			g_ptr_array_remove_index(stock->domains, i--);
	}
	idle.increments[COUNT_ASLEEP_NS] = stock->asleep_ns;
	sample_queue_drain(&idle, batch, stock->idle_key, false);
	stock->asleep_ns = stock->queued_bytes = 0;
	runstates_finish_batch(stock->runstates, batch, stock->is_running);
	return true;
}
