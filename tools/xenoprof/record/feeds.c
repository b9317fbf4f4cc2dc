// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/feeds.h"

#include "record/claim.h"
#include "record/guest_link.h"
#include "record/ring_reader.h"
#include "record/stacks.h"

G_STATIC_ASSERT(MODE_XEN == XENOPROF2_MODE_XEN && MODE_KERNEL == XENOPROF2_MODE_KERNEL &&
		MODE_USER == XENOPROF2_MODE_USER && MODE_IDLE == XENOPROF2_MODE_IDLE);
G_STATIC_ASSERT(SAMPLE_IRQS_OFF == XENOPROF2_SAMPLE_IRQS_OFF &&
		SAMPLE_NESTED == XENOPROF2_SAMPLE_NESTED);
G_STATIC_ASSERT(DOMAIN_PV == XENOPROF2_DOMAIN_PV && DOMAIN_HVM == XENOPROF2_DOMAIN_HVM);

#define PRUNE_SLACK 4096

struct feed {
	struct feeds *feeds;
	struct mapped_buffer buffer;
	struct domain *domain;
	uint64_t stored;
	struct kernel_code *kernel; /* NULL unless its symbols are followed, like the next two. */
	struct guest_link *link; /* If it is invited. */
	struct stack_queue *stacks; /* With -g. */
	struct kernel_state kernel_state; /* As this drain began. */
	uint64_t drained_ns; /* All samples from before then have been drained. */
	size_t pruned_size;

	/* Xen gives rings to every new domain, as it does not know their names. */
	bool wanted;
	uint64_t dropped;
};

static void feed_destroy(void *data)
{
	struct feed *feed = data;

	profiler_unmap_buffer(feed->feeds->host, &feed->buffer);
	stack_queue_destroy(feed->stacks);
	guest_link_destroy(feed->link);
	g_clear_pointer(&feed->kernel, kernel_code_unref);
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

static bool is_own_domain(const struct feed *feed)
{
	return feed->domain->domid == host_own_domid(feed->feeds->host);
}

static void add_link(struct feed *feed)
{
	struct feeds *feeds = feed->feeds;
	const struct side_band_options options = { feeds->stream, feed->domain, feed->kernel,
						   is_own_domain(feed) };
	const char *sysroot = selection_sysroot(feeds->selection, feed->domain);

	if (profiler_is_stock(feeds->host) || (!selection_invites(feeds->selection, feed->domain) &&
					       !(options.is_trusted && feeds->invites_self)))
		return;
	feed->link = guest_link_create(feeds->host, feed->buffer.layout.id, &options);
	if (feeds->terms.flags)
		guest_link_offer(feed->link, &feeds->terms);
	if (sysroot)
		put_sysroot(feeds->stream, feed->domain->key, sysroot);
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
	if (!feed->wanted)
		profiler_spare(feeds->host, buffer->layout.id);

	put_domain(feeds->stream, domain);
	if (feed->wanted && buffer->layout.flags & XENOPROF2_BUFFER_DENIED) {
		g_autofree char *warning = g_strdup_printf(
			"the samples of %s are only counted, as Xen's FLASK policy does not let this domain map its memory",
			domain->name);

		put_warning(feeds->stream, warning);
		feed->wanted = false;
	}
	if (domain->type != DOMAIN_UNKNOWN && feed->wanted) {
		feed->kernel = kernel_code_create();
		symbol_watch_add(feeds->watch, domain, selection_file(feeds->selection, domain),
				 feed->kernel);
		add_link(feed);
	}
	if (feeds->stack_depth)
		feed->stacks = stack_queue_create(
			&(struct stack_options){ feeds->stream, domain, feed->kernel,
						 feed->link ? guest_link_state(feed->link) : NULL,
						 feeds->stack_depth, &feeds->waiting_bytes });
}

static bool discover(struct feeds *feeds, GError **error)
{
	struct mapped_buffer buffer;

	while (feeds->last_key < MAX_DOMAIN_KEY) {
		if (!map_next_buffer(feeds->host, &feeds->next_id, &buffer, error))
			return false;
		if (!buffer.memory)
			return true;
		if (buffer.layout.domain_type == XENOPROF2_DOMAIN_MESSAGES)
			profiler_unmap_buffer(feeds->host, &buffer);
		else
			add_feed(feeds, &buffer);
	}
	return fail(error, "a session holds up to %d domains; start a new one", MAX_DOMAIN_KEY);
}

static void store(void *context, const struct xenoprof2_sample *from)
{
	struct feed *feed = context;
	const struct sample sample = convert_sample(from, feed->domain->key, feed->feeds->epoch_ns);

	if (!feed->wanted) {
		feed->dropped++;
		return;
	}
	if (sample.mode == MODE_KERNEL && feed->kernel &&
	    (sample.ip < feed->kernel_state.text_start || sample.ip >= feed->kernel_state.text_end))
		kernel_code_note_stray(feed->kernel);
	if (feed->stacks && sample.mode != MODE_IDLE)
		stack_queue_add(feed->stacks, &sample, from);
	else
		put_sample(feed->feeds->stream, feed->domain, &sample);
	feed->stored++;
}

static void hear_agent(struct feed *feed)
{
	struct side_band_state *agent = guest_link_state(feed->link);
	uint64_t now_ns = feed->feeds->now_ns;

	if (agent->processes &&
	    process_table_size(agent->processes) > 2 * feed->pruned_size + PRUNE_SLACK) {
		process_table_prune(
			agent->processes,
			MIN(MIN(agent->told_until_ns, feed->drained_ns),
			    feed->stacks ? stack_queue_oldest(feed->stacks) : TIME_FOREVER));
		feed->pruned_size = process_table_size(agent->processes);
	}
	feed->drained_ns = now_ns;
	feed->feeds->has_backlog |= guest_link_drain(feed->link, now_ns);
	if (agent->is_open && feed->kernel_state.lacks_symbols)
		guest_link_want_kernel(feed->link);
}

static bool drain(struct feed *feed, GError **error)
{
	const struct mapped_buffer *buffer = &feed->buffer;

	if (feed->kernel)
		feed->kernel_state = kernel_code_state(feed->kernel);
	if (feed->link)
		hear_agent(feed);
	if (feed->stacks)
		stack_queue_work(feed->stacks, feed->feeds->now_ns);
	for (uint32_t n = 0; n < buffer->layout.nr_rings; n++)
		if (!drain_ring(buffer_ring(buffer, n), buffer_data(buffer, n),
				buffer->layout.ring_bytes, store, feed))
			return fail(error, "a ring of domain %s is corrupt; please report this bug",
				    feed->domain->name);
	return true;
}

static struct counts read_counts(const struct feed *feed)
{
	struct counts counts = { .of[COUNT_FILTERED] = feed->dropped };

	for (uint32_t n = 0; n < feed->buffer.layout.nr_rings; n++) {
		const struct xenoprof2_ring *ring = buffer_ring(&feed->buffer, n);

		counts.taken += read_shared(ring->taken);
		counts.of[COUNT_LOST] += read_shared(ring->lost);
		counts.of[COUNT_FILTERED] += read_shared(ring->filtered);
		counts.of[COUNT_THROTTLED] += read_shared(ring->throttled);
		counts.of[COUNT_AWAKE_NS] += read_shared(ring->awake_ns);
		counts.of[COUNT_ASLEEP_NS] += read_shared(ring->asleep_ns);
	}
	return counts;
}

static void add_totals(struct totals *totals, const struct feed *feed)
{
	struct counts counts = read_counts(feed);

	totals->stored += feed->stored;
	totals->taken += counts.taken;
	totals->lost += counts.of[COUNT_LOST];
	totals->filtered += counts.of[COUNT_FILTERED];
	totals->throttled += counts.of[COUNT_THROTTLED];
}

static void update_counts(struct feed *feed, bool final)
{
	struct counts *counts = &feed->domain->counts, now = read_counts(feed);

	if (!final && !memcmp(now.of, counts->of, sizeof(now.of)))
		return;
	*counts = now;
	counts->is_final = final;
	counts->taken = final ? now.taken : 0;
	put_counts(feed->feeds->stream, feed->domain);
}

static char *trouble_of(const struct feed *feed)
{
	const struct feeds *feeds = feed->feeds;
	g_autofree char *reason = NULL;

	if (feeds->own_agent && is_own_domain(feed))
		reason = own_agent_trouble(feeds->own_agent);
	return feed->link ? guest_link_trouble(feed->link, reason) : NULL;
}

static void complete(struct feed *feed)
{
	g_autofree char *trouble = trouble_of(feed);

	if (feed->stacks)
		stack_queue_work(feed->stacks, TIME_FOREVER);
	if (feed->link)
		guest_link_end(feed->link);
	if (trouble)
		put_warning(feed->feeds->stream, trouble);
	update_counts(feed, true);
}

static void retire(struct feeds *feeds, size_t index)
{
	struct feed *feed = feeds->live->pdata[index];
	uint64_t id = feed->buffer.layout.id;

	complete(feed);
	add_totals(&feeds->retired, feed);
	symbol_watch_remove(feeds->watch, feed->domain->key);
	g_ptr_array_remove_index_fast(feeds->live, index);
	profiler_release_buffer(feeds->host, id);
}

bool feeds_drain(struct feeds *feeds, GError **error)
{
	bool is_good = discover(feeds, error);

	feeds->has_backlog = false;
	for (size_t i = feeds->live->len; i--;) {
		struct feed *feed = feeds->live->pdata[i];

		/* Read first: only what was closed before the drain is certain to be empty. */
		bool closed = buffer_is_closed(&feed->buffer);

		if (!drain(feed, is_good ? error : NULL))
			is_good = false;
		else if (closed)
			retire(feeds, i);
	}
	return is_good;
}

void feeds_put_counts(struct feeds *feeds, bool final)
{
	for (size_t i = 0; i < feeds->live->len; i++)
		if (final)
			complete(feeds->live->pdata[i]);
		else
			update_counts(feeds->live->pdata[i], false);
}

struct totals feeds_totals(const struct feeds *feeds)
{
	struct totals totals = feeds->retired;

	for (size_t i = 0; i < feeds->live->len; i++)
		add_totals(&totals, feeds->live->pdata[i]);
	return totals;
}

void feeds_offer(struct feeds *feeds, const struct xenoprof2_terms *terms)
{
	feeds->terms = *terms;
	feeds->terms.flags |= XENOPROF2_TERMS_SET;
	for (size_t i = 0; i < feeds->live->len; i++) {
		const struct feed *feed = feeds->live->pdata[i];

		if (feed->link)
			guest_link_offer(feed->link, &feeds->terms);
	}
}

bool feeds_await_answer(const struct feeds *feeds)
{
	for (size_t i = 0; i < feeds->live->len; i++) {
		const struct feed *feed = feeds->live->pdata[i];

		if (feed->link && !guest_link_has_answered(feed->link))
			return true;
	}
	return false;
}

bool feeds_await_agent(const struct feeds *feeds, uint64_t time_ns)
{
	for (size_t i = 0; i < feeds->live->len; i++) {
		const struct feed *feed = feeds->live->pdata[i];

		if (feed->link && guest_link_is_behind(feed->link, time_ns))
			return true;
	}
	return false;
}

bool feeds_await_rules(const struct feeds *feeds, uint64_t time_ns)
{
	for (size_t i = 0; i < feeds->live->len; i++) {
		const struct feed *feed = feeds->live->pdata[i];

		if (feed->stacks && stack_queue_oldest(feed->stacks) <= time_ns)
			return true;
	}
	return false;
}

void feeds_add_troubles(const struct feeds *feeds, GPtrArray *warnings)
{
	for (size_t i = 0; i < feeds->live->len; i++) {
		char *trouble = trouble_of(feeds->live->pdata[i]);

		if (trouble)
			g_ptr_array_add(warnings, trouble);
	}
}
