// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/stock.h"

#define DOMAINS_PER_CALL 256
#define MAX_CPUS 8192

#define add_shared(field, amount) __atomic_store_n(&(field), (field) + (amount), __ATOMIC_RELEASE)

struct stock_domain *stock_attach(struct stock *stock, const xc_domaininfo_t *info,
				  uint32_t ring_pages)
{
	struct stock_domain *domain = g_new0(struct stock_domain, 1);
	struct xenoprof2_buffer *layout = &domain->buffer.layout;

	layout->id = ++stock->last_id;
	layout->domid = info->domain;
	layout->nr_rings = info->max_vcpu_id + 1;
	layout->ring_bytes = ring_pages * XENOPROF2_PAGE_SIZE;
	layout->data_offset =
		sizeof(struct xenoprof2_header) + layout->nr_rings * sizeof(struct xenoprof2_ring);
	memcpy(layout->handle, info->handle, sizeof(layout->handle));
	domain->buffer.memory =
		g_malloc0(layout->data_offset + (size_t)layout->nr_rings * layout->ring_bytes);
	domain->is_wanted = ring_pages;
	domain->info = *info;
	domain->vcpu_times = g_new0(uint64_t, layout->nr_rings);

	g_ptr_array_add(stock->buffers, domain);
	if (info->domain != IDLE_DOMID) {
		layout->domain_type = info->flags & XEN_DOMINF_hvm_guest ? XENOPROF2_DOMAIN_HVM :
									   XENOPROF2_DOMAIN_PV;
		g_ptr_array_add(stock->domains, domain);
	}
	return domain;
}

void stock_domain_destroy(void *data)
{
	struct stock_domain *domain = data;

	g_free(domain->buffer.memory);
	g_free(domain->vcpu_times);
	g_free(domain);
}

static void add_idle_time(struct stock *stock)
{
	g_autofree xc_cpuinfo_t *cpus = NULL;
	int count = MIN(xc_get_max_cpus(stock->host->control), MAX_CPUS);

	cpus = g_new(xc_cpuinfo_t, MAX(count, 1));
	if (count <= 0 || xc_getcpuinfo(stock->host->control, count, cpus, &count))
		return;
	stock->idle_times = stock->idle_times ?: g_new0(uint64_t, MAX_CPUS);
	while (count--) {
		uint64_t before = stock->idle_times[count], now = cpus[count].idletime;

		/* An offline CPU's is 0. */
		if (stock->source && stock->idle && before && now > before)
			add_shared(buffer_ring(&stock->idle->buffer, 0)->asleep_ns, now - before);
		stock->idle_times[count] = now;
	}
}

/* One that is still being built has neither its vCPUs nor its name. */
static bool has_run(const xc_domaininfo_t *info)
{
	return !(info->flags & XEN_DOMINF_dying) && info->cpu_time &&
	       info->max_vcpu_id != XEN_INVALID_MAX_VCPU_ID;
}

/* Returns whether it is new. */
static bool see_domain(struct stock *stock, GHashTable *unseen, const xc_domaininfo_t *info)
{
	struct stock_domain *domain = g_hash_table_lookup(unseen, GUINT_TO_POINTER(info->domain));

	if (!domain || memcmp(domain->info.handle, info->handle, sizeof(info->handle))) {
		stock_attach(stock, info, stock->ring_pages);
		return true;
	}
	if (stock->source && info->cpu_time > domain->info.cpu_time)
		add_shared(buffer_ring(&domain->buffer, 0)->awake_ns,
			   info->cpu_time - domain->info.cpu_time);
	domain->info = *info;
	g_hash_table_remove(unseen, GUINT_TO_POINTER(info->domain));
	return false;
}

bool stock_follow_domains(struct stock *stock)
{
	g_autofree xc_domaininfo_t *infos = NULL;
	g_autoptr(GHashTable) unseen = g_hash_table_new(NULL, NULL);
	int room = MIN(stock->domains->len + 4, DOMAINS_PER_CALL), count = room;
	bool has_changed = false;
	GHashTableIter iterator;
	void *gone;

	infos = g_new(xc_domaininfo_t, room);
	for (size_t i = 0; i < stock->domains->len; i++)
		g_hash_table_insert(unseen,
				    GUINT_TO_POINTER(stock_domain_at(stock, i)->info.domain),
				    stock_domain_at(stock, i));

	for (uint32_t next = 0; count == room; next = infos[room - 1].domain + 1) {
		count = xc_domain_getinfolist(stock->host->control, next, room, infos);
		if (count < 0)
			return has_changed;
		for (int i = 0; i < count; i++)
			has_changed |= has_run(&infos[i]) && see_domain(stock, unseen, &infos[i]);
		if (count < room)
			break;
	}

	g_hash_table_iter_init(&iterator, unseen);
	while (g_hash_table_iter_next(&iterator, NULL, &gone)) {
		g_ptr_array_remove(stock->domains, gone);
		add_shared(((struct xenoprof2_header *)((struct stock_domain *)gone)->buffer.memory)
				   ->closed,
			   1);
		has_changed = true;
	}
	add_idle_time(stock);
	return has_changed;
}

void stock_lose(struct stock_domain *domain, uint32_t vcpu, uint64_t count)
{
	struct xenoprof2_ring *ring = buffer_ring(&domain->buffer, vcpu);

	add_shared(ring->taken, count);
	add_shared(ring->lost, count);
}

void stock_put(struct stock_domain *domain, struct xenoprof2_sample *sample)
{
	struct xenoprof2_ring *ring = buffer_ring(&domain->buffer, sample->vcpu);
	uint8_t *data = (uint8_t *)buffer_data(&domain->buffer, sample->vcpu);
	uint32_t room = domain->buffer.layout.ring_bytes, size = sample->record.size;
	uint32_t offset = ring->head & (room - 1),
		 padding = offset + size > room ? room - offset : 0;

	if (!room ||
	    ring->head - __atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE) + padding + size > room) {
		stock_lose(domain, sample->vcpu, 1);
		return;
	}
	sample->record.type = XENOPROF2_RECORD_SAMPLE;
	sample->domid = domain->info.domain;
	sample->cpu = UNKNOWN_ID;
	sample->time = g_get_monotonic_time() * 1000;
	if (padding)
		memcpy(data + offset,
		       &(struct xenoprof2_record){ XENOPROF2_RECORD_PADDING, padding },
		       sizeof(struct xenoprof2_record));
	memcpy(data + (padding ? 0 : offset), sample, size);
	add_shared(ring->taken, 1);
	add_shared(ring->stored, 1);
	add_shared(ring->head, padding + size);
}
