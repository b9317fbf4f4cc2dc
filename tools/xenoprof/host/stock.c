// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/stock.h"

#include <errno.h>

#define FOLLOW_INTERVAL_US 100000

/* The memory of dom0's that rings may take. */
#define MAX_PAGES 65536

/* Xen's entry stubs are at the end of its image's gigabyte. */
#define STUBS_END 0xffff82d080000000
#define STUBS_SIZE (1 << 20)

void profiler_use_stock(struct host *host)
{
	struct stock *stock = host->stock = g_new0(struct stock, 1);

	stock->host = host;
	g_mutex_init(&stock->lock);
	g_cond_init(&stock->wake);
	stock->domains = g_ptr_array_new();
	stock->buffers = g_ptr_array_new_with_free_func(stock_domain_destroy);
}

bool profiler_is_stock(const struct host *host)
{
	return host->stock;
}

/* A source that could not follow tries again the next time. */
static void follow(struct stock *stock)
{
	bool have_changed = stock_follow_domains(stock);

	if (stock->source->follow)
		stock->has_lapsed = stock->source->follow(stock, have_changed || stock->has_lapsed);
}

static void *run(void *data)
{
	struct stock *stock = data;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stock->lock);

	for (int64_t followed_us = g_get_monotonic_time(); stock->source_id;) {
		int64_t now_us = g_get_monotonic_time(), wait_us;

		if (now_us >= followed_us + FOLLOW_INTERVAL_US) {
			followed_us = now_us;
			follow(stock);
		}
		wait_us = stock->source->tick(stock);
		g_cond_wait_until(&stock->wake, &stock->lock, g_get_monotonic_time() + wait_us);
	}
	return NULL;
}

static int start(struct stock *stock, const struct xenoprof2_start *settings)
{
	const struct stock_source *source = settings->source == SOURCE_POLL ? &poll_source :
					    settings->source == XENOPROF2_SOURCE_COUNTERS ?
									      &classic_source :
									      NULL;
	int result;

	if (!source)
		return -EOPNOTSUPP;
	stock->rate = settings->rate;
	stock->has_lapsed = false;
	stock_follow_domains(stock);
	result = source->start(stock);
	if (result)
		return result;
	stock_follow_domains(stock);
	stock->source = source;
	stock->source_id = settings->source;
	stock->thread = g_thread_new("sampler", run, stock);
	return 0;
}

static void stop(struct stock *stock)
{
	if (!stock->source)
		return;
	stock->source_id = XENOPROF2_SOURCE_NONE;
	g_cond_signal(&stock->wake);
	g_mutex_unlock(&stock->lock);
	g_thread_join(stock->thread);
	g_mutex_lock(&stock->lock);
	stock->source->stop(stock);
	stock_follow_domains(stock);
	stock->source = NULL;
}

static void close_all(struct stock *stock)
{
	stop(stock);
	g_ptr_array_set_size(stock->domains, 0);
	g_ptr_array_set_size(stock->buffers, 0);
	stock->idle = NULL;
	stock->stacks.is_on = false;
}

void stock_destroy(struct stock *stock)
{
	if (!stock)
		return;
	g_mutex_lock(&stock->lock);
	close_all(stock);
	g_mutex_unlock(&stock->lock);
	g_ptr_array_unref(stock->domains);
	g_ptr_array_unref(stock->buffers);
	g_free(stock->idle_times);
	g_cond_clear(&stock->wake);
	g_mutex_clear(&stock->lock);
	g_free(stock);
}

static int describe(const struct stock *stock, struct xenoprof2_info *info)
{
	xc_physinfo_t machine = {};

	if (xc_physinfo(stock->host->control, &machine))
		return -errno;
	*info = (struct xenoprof2_info){
		.source = stock->has_lapsed ? XENOPROF2_SOURCE_NONE : stock->source_id,
		.max_cpus = 1,
		.online_cpus = machine.nr_cpus,
		.ticking_cpus = machine.nr_cpus,
		.pages_max = MAX_PAGES,
		.now = g_get_monotonic_time() * 1000,
		.stubs_start = STUBS_END - STUBS_SIZE,
		.stubs_end = STUBS_END,
	};
	return 0;
}

static int attach(struct stock *stock, const struct xenoprof2_attach *request)
{
	xc_domaininfo_t info = { .domain = IDLE_DOMID };

	if (request->domid == IDLE_DOMID)
		stock->idle = stock_attach(stock, &info, 0);
	else if (xc_domain_getinfolist(stock->host->control, request->domid, 1, &info) != 1 ||
		 info.domain != request->domid || !info.cpu_time)
		return -ESRCH;
	else
		stock_attach(stock, &info, request->ring_pages);
	return 0;
}

/* The first whose id is at least @id. */
static struct stock_domain *find_buffer(const struct stock *stock, uint64_t id)
{
	struct stock_domain *found = NULL;

	for (size_t i = stock->buffers->len;
	     i-- && ((struct stock_domain *)stock->buffers->pdata[i])->buffer.layout.id >= id;)
		found = stock->buffers->pdata[i];
	return found;
}

int stock_map_buffer(struct stock *stock, uint64_t id, struct mapped_buffer *buffer)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stock->lock);
	const struct stock_domain *domain = find_buffer(stock, id);

	*buffer = domain ? domain->buffer : (struct mapped_buffer){};
	return domain ? 0 : -ENOENT;
}

void profiler_spare(struct host *host, uint64_t id)
{
	if (!host->stock)
		return;
	g_mutex_lock(&host->stock->lock);
	find_buffer(host->stock, id)->is_wanted = false;
	g_mutex_unlock(&host->stock->lock);
}

void profiler_make_classic_active(struct host *host, uint32_t domid)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&host->stock->lock);

	for (size_t i = 0; i < host->stock->domains->len; i++)
		stock_domain_at(host->stock, i)->is_active |=
			stock_domain_at(host->stock, i)->info.domain == domid;
}

bool profiler_is_classic_active(struct host *host, uint32_t domid)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&host->stock->lock);

	for (size_t i = 0; i < host->stock->domains->len; i++)
		if (stock_domain_at(host->stock, i)->info.domain == domid)
			return stock_domain_at(host->stock, i)->is_active;
	return false;
}

int stock_call(struct stock *stock, unsigned int op, void *argument)
{
	g_autoptr(GMutexLocker) locker = NULL;

	if (op == XENOPROF2_peek_vcpu)
		return poll_peek(stock->host, argument);

	locker = g_mutex_locker_new(&stock->lock);
	switch (op) {
	case XENOPROF2_get_info:
		return describe(stock, argument);
	case XENOPROF2_open:
		stock->ring_pages = ((const struct xenoprof2_open *)argument)->ring_pages;
		return 0;
	case XENOPROF2_attach:
		return attach(stock, argument);
	case XENOPROF2_release_buffer:
		g_ptr_array_remove(
			stock->buffers,
			find_buffer(stock, ((const struct xenoprof2_release *)argument)->id));
		return 0;
	case XENOPROF2_get_pmu:
		classic_describe(stock, argument);
		return 0;
	case XENOPROF2_set_events:
		stock->events = *(const struct xenoprof2_events *)argument;
		return 0;
	case XENOPROF2_set_stacks:
		stock->stacks = *(const struct xenoprof2_stacks *)argument;
		return 0;
	case XENOPROF2_start:
		return start(stock, argument);
	case XENOPROF2_stop:
		stop(stock);
		return 0;
	case XENOPROF2_close:
		close_all(stock);
		classic_clean_up(stock->host);
		/* Where Xen has our profiler after all, a dead collector may have left it running.
		 */
		host_hypercall(stock->host, __HYPERVISOR_xenoprof_op, op, NULL, 0);
		return 0;
	}
	return -EOPNOTSUPP;
}
