// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/feeds.h"

#include <errno.h>

#include "record/ring_reader.h"

G_STATIC_ASSERT(MODE_XEN == XENOPROF2_MODE_XEN && MODE_KERNEL == XENOPROF2_MODE_KERNEL &&
		MODE_USER == XENOPROF2_MODE_USER && MODE_IDLE == XENOPROF2_MODE_IDLE);
G_STATIC_ASSERT(SAMPLE_IRQS_OFF == XENOPROF2_SAMPLE_IRQS_OFF &&
		SAMPLE_NESTED == XENOPROF2_SAMPLE_NESTED);
G_STATIC_ASSERT(DOMAIN_PV == XENOPROF2_DOMAIN_PV && DOMAIN_HVM == XENOPROF2_DOMAIN_HVM);

struct feed {
	struct feeds *feeds;
	struct mapped_buffer buffer;
	struct domain *domain;
	uint64_t stored;

	/* Xen gives rings to every new domain, as it does not know their names. */
	bool wanted;
	uint64_t dropped;
};

static void feed_destroy(void *data)
{
	struct feed *feed = data;

	profiler_unmap_buffer(feed->feeds->host, &feed->buffer);
	domain_destroy(feed->domain);
	g_free(feed);
}

void feeds_init(struct feeds *feeds)
{
	feeds->live = g_ptr_array_new_with_free_func(feed_destroy);
}

void feeds_deinit(struct feeds *feeds)
{
	g_clear_pointer(&feeds->live, g_ptr_array_unref);
}

static struct xenoprof2_header *header(const struct feed *feed)
{
	return (struct xenoprof2_header *)feed->buffer.memory;
}

static struct xenoprof2_ring *ring(const struct feed *feed, uint32_t n)
{
	return (struct xenoprof2_ring *)(header(feed) + 1) + n;
}

static void add_feed(struct feeds *feeds, const struct mapped_buffer *buffer)
{
	const struct xenoprof2_buffer *layout = &buffer->layout;
	bool is_guest = layout->domain_type != XENOPROF2_DOMAIN_NONE;
	g_autofree char *name = is_guest ? host_domain_name(feeds->host, layout->domid) : NULL;
	struct domain *domain = domain_create(++feeds->last_key, layout->domid, name);
	struct feed *feed = g_new0(struct feed, 1);

	if (is_guest) {
		domain->uuid = format_uuid(layout->handle);
		domain->type = layout->domain_type;
		domain->vcpus = layout->nr_rings;
	}
	feed->feeds = feeds;
	feed->buffer = *buffer;
	feed->domain = domain;
	feed->wanted = selection_wants(feeds->selection, domain);
	g_ptr_array_add(feeds->live, feed);

	put_domain(feeds->stream, domain);
	if (is_guest && feed->wanted)
		symbol_watch_add(feeds->watch, domain, selection_file(feeds->selection, domain));
}

static bool discover(struct feeds *feeds, GError **error)
{
	struct mapped_buffer buffer;
	int result;

	while (feeds->last_key < MAX_DOMAIN_KEY) {
		result = profiler_map_buffer(feeds->host, feeds->next_id, &buffer);
		if (result == -ENOENT)
			return true;
		if (result)
			return fail(error, "cannot map a buffer of Xen's: %s; see \"xl dmesg\"",
				    g_strerror(-result));
		feeds->next_id = buffer.layout.id + 1;
		add_feed(feeds, &buffer);
	}
	return fail(error, "a session holds up to %d domains; start a new one", MAX_DOMAIN_KEY);
}

static void store(void *context, const struct xenoprof2_sample *from)
{
	struct feed *feed = context;
	uint64_t epoch = feed->feeds->epoch_ns;
	const struct sample sample = {
		.time_ns = from->time > epoch ? from->time - epoch : 0,
		.ip = from->ip,
		.address_space = from->address_space,
		.period = from->period,
		.domain = feed->domain->key,
		.vcpu = from->vcpu,
		.cpu = from->cpu,
		.pid = UNKNOWN_ID,
		.tid = UNKNOWN_ID,
		.event = from->event % MAX_EVENTS,
		.mode = from->mode % NR_MODES,
		.flags = from->flags & (SAMPLE_IRQS_OFF | SAMPLE_NESTED),
	};

	if (!feed->wanted) {
		feed->dropped++;
		return;
	}
	put_sample(feed->feeds->stream, feed->domain, &sample);
	feed->stored++;
}

static bool drain(struct feed *feed, GError **error)
{
	const struct xenoprof2_buffer *layout = &feed->buffer.layout;
	const uint8_t *data = feed->buffer.memory + layout->data_offset;

	for (uint32_t n = 0; n < layout->nr_rings; n++, data += layout->ring_bytes)
		if (!drain_ring(ring(feed, n), data, layout->ring_bytes, store, feed))
			return fail(error, "a ring of domain %s is corrupt; please report this bug",
				    feed->domain->name);
	return true;
}

static void add_totals(struct totals *totals, const struct feed *feed)
{
	totals->stored += feed->stored;
	totals->filtered += feed->dropped;
	for (uint32_t n = 0; n < feed->buffer.layout.nr_rings; n++) {
		totals->taken += __atomic_load_n(&ring(feed, n)->taken, __ATOMIC_RELAXED);
		totals->lost += __atomic_load_n(&ring(feed, n)->lost, __ATOMIC_RELAXED);
		totals->filtered += __atomic_load_n(&ring(feed, n)->filtered, __ATOMIC_RELAXED);
	}
}

static void update_counts(struct feed *feed, bool final)
{
	struct counts *counts = &feed->domain->counts;
	struct totals now = {};

	add_totals(&now, feed);
	if (!final && now.lost == counts->lost && now.filtered == counts->filtered)
		return;
	*counts = (struct counts){ now.lost, now.filtered, final ? now.taken : 0, final };
	put_counts(feed->feeds->stream, feed->domain);
}

static void retire(struct feeds *feeds, size_t index)
{
	struct feed *feed = feeds->live->pdata[index];
	uint64_t id = feed->buffer.layout.id;

	update_counts(feed, true);
	add_totals(&feeds->retired, feed);
	symbol_watch_remove(feeds->watch, feed->domain->key);
	g_ptr_array_remove_index_fast(feeds->live, index);
	profiler_release_buffer(feeds->host, id);
}

bool feeds_drain(struct feeds *feeds, GError **error)
{
	if (!discover(feeds, error))
		return false;

	for (size_t i = feeds->live->len; i--;) {
		struct feed *feed = feeds->live->pdata[i];

		/* Read first: only what was closed before the drain is certain to be empty. */
		bool closed = __atomic_load_n(&header(feed)->closed, __ATOMIC_ACQUIRE);

		if (!drain(feed, error))
			return false;
		if (closed)
			retire(feeds, i);
	}
	return true;
}

void feeds_put_counts(struct feeds *feeds, bool final)
{
	for (size_t i = 0; i < feeds->live->len; i++)
		update_counts(feeds->live->pdata[i], final);
}

struct totals feeds_totals(const struct feeds *feeds)
{
	struct totals totals = feeds->retired;

	for (size_t i = 0; i < feeds->live->len; i++)
		add_totals(&totals, feeds->live->pdata[i]);
	return totals;
}
