// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/feeds.h"

#include "record/claim.h"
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

static void add_feed(struct feeds *feeds, const struct mapped_buffer *buffer)
{
	struct domain *domain = domain_of_buffer(feeds->host, buffer, ++feeds->last_key);
	struct feed *feed = g_new0(struct feed, 1);

	feed->feeds = feeds;
	feed->buffer = *buffer;
	feed->domain = domain;
	feed->wanted = selection_wants(feeds->selection, domain);
	g_ptr_array_add(feeds->live, feed);

	put_domain(feeds->stream, domain);
	if (domain->type != DOMAIN_UNKNOWN && feed->wanted)
		symbol_watch_add(feeds->watch, domain, selection_file(feeds->selection, domain));
}

static bool discover(struct feeds *feeds, GError **error)
{
	struct mapped_buffer buffer;

	while (feeds->last_key < MAX_DOMAIN_KEY) {
		if (!map_next_buffer(feeds->host, &feeds->next_id, &buffer, error))
			return false;
		if (!buffer.memory)
			return true;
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
	const struct mapped_buffer *buffer = &feed->buffer;

	for (uint32_t n = 0; n < buffer->layout.nr_rings; n++)
		if (!drain_ring(buffer_ring(buffer, n), buffer_data(buffer, n),
				buffer->layout.ring_bytes, store, feed))
			return fail(error, "a ring of domain %s is corrupt; please report this bug",
				    feed->domain->name);
	return true;
}

static struct counts read_counts(const struct feed *feed)
{
	struct counts counts = { .filtered = feed->dropped };

	for (uint32_t n = 0; n < feed->buffer.layout.nr_rings; n++) {
		const struct xenoprof2_ring *ring = buffer_ring(&feed->buffer, n);

		counts.taken += read_shared(ring->taken);
		counts.lost += read_shared(ring->lost);
		counts.filtered += read_shared(ring->filtered);
		counts.throttled += read_shared(ring->throttled);
		counts.awake_ns += read_shared(ring->awake_ns);
		counts.asleep_ns += read_shared(ring->asleep_ns);
	}
	return counts;
}

static void add_totals(struct totals *totals, const struct feed *feed)
{
	struct counts counts = read_counts(feed);

	totals->stored += feed->stored;
	totals->taken += counts.taken;
	totals->lost += counts.lost;
	totals->filtered += counts.filtered;
	totals->throttled += counts.throttled;
}

static void update_counts(struct feed *feed, bool final)
{
	struct counts *counts = &feed->domain->counts, now = read_counts(feed);

	if (!final && now.lost == counts->lost && now.filtered == counts->filtered &&
	    now.awake_ns == counts->awake_ns)
		return;
	*counts = now;
	counts->is_final = final;
	counts->taken = final ? now.taken : 0;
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
		bool closed = buffer_is_closed(&feed->buffer);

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
