// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/live.h"

#include <sys/eventfd.h>

#include "session/part.h"
#include "session/samples.h"
#include "util/file.h"

#define MAX_UNREAD_BYTES (16 << 20)

/* Agents report a process, and send its symbols, a little after its first samples. */
#define LAG_NS 500000000

struct queued_chunk {
	enum chunk_kind kind;
	GByteArray *records;
	uint64_t end_ns; /* The time of the last clock record, or 0. */
};

struct live {
	struct sink sink;
	int wake;

	GMutex lock; /* Protects emptied, unread, unread_bytes and is_closed. */
	GCond emptied;
	GQueue unread;
	size_t unread_bytes;
	bool is_closed;

	struct session *session;
	struct part *part; /* The session's only part.  Its spans are those of the interval. */
	struct table_cache tables;
	struct metadata metadata;
	GQueue waiting, shown; /* Chunks of samples. */
	uint64_t interval_ns, due_ns, newest_ns;
	uint64_t end_ns; /* The end of the shown chunks. */
};

static void destroy_queued_chunk(void *data)
{
	struct queued_chunk *queued_chunk = data;

	g_byte_array_unref(queued_chunk->records);
	g_free(queued_chunk);
}

static void submit(struct sink *sink, enum chunk_kind kind, GByteArray *records)
{
	struct live *live = (struct live *)sink;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&live->lock);

	while (live->unread_bytes > MAX_UNREAD_BYTES && !live->is_closed)
		g_cond_wait(&live->emptied, &live->lock);
	if (live->is_closed) {
		g_byte_array_unref(records);
		return;
	}
	g_queue_push_tail(&live->unread, g_memdup2(&(struct queued_chunk){ kind, records, 0 },
						   sizeof(struct queued_chunk)));
	live->unread_bytes += records->len;
	eventfd_write(live->wake, 1);
}

static struct cursor records_of(const GList *link)
{
	const GByteArray *records = ((const struct queued_chunk *)link->data)->records;

	return cursor_over(records->data, records->len);
}

static void read_shown_spans(struct live *live)
{
	for (const GList *link = live->shown.head; link; link = link->next) {
		struct cursor chunk = records_of(link), body;
		uint64_t type;

		while (next_record(&chunk, &type, &body))
			read_timed_record(live->part->spans, type, &body, 0);
	}
}

static void read_samples(struct session *session, const struct session_visitor *visitor,
			 void *context)
{
	struct sample_pass pass = { session, session->live->part, visitor, context, 0 };

	for (const GList *link = session->live->shown.head; link; link = link->next)
		read_sample_chunk(&pass, records_of(link));
}

struct live *live_create(uint64_t interval_ns)
{
	struct live *live = g_new0(struct live, 1);

	live->sink = (struct sink){ .submit = submit };
	live->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	g_mutex_init(&live->lock);
	g_cond_init(&live->emptied);
	live->session = session_create();
	live->session->is_complete = true;
	live->session->live = live;
	live->session->read_live = read_samples;
	g_ptr_array_add(live->session->parts, live->part = part_create());
	live->part->spans = span_list_create(SIZE_MAX);
	span_list_finish(live->part->spans);
	metadata_init(&live->metadata, live->session, &live->tables);
	live->due_ns = live->interval_ns = interval_ns;
	return live;
}

void live_destroy(struct live *live)
{
	g_queue_clear_full(&live->unread, destroy_queued_chunk);
	g_queue_clear_full(&live->waiting, destroy_queued_chunk);
	g_queue_clear_full(&live->shown, destroy_queued_chunk);
	metadata_deinit(&live->metadata);
	session_destroy(live->session);
	g_cond_clear(&live->emptied);
	g_mutex_clear(&live->lock);
	close_fd(&live->wake);
	g_free(live);
}

struct sink *live_sink(struct live *live)
{
	return &live->sink;
}

void live_close(struct live *live)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&live->lock);

	live->is_closed = true;
	g_cond_broadcast(&live->emptied);
}

int live_fd(const struct live *live)
{
	return live->wake;
}

struct session *live_session(const struct live *live)
{
	return live->session;
}

uint64_t live_time_ns(const struct live *live)
{
	return live->end_ns;
}

bool live_has_ended(const struct live *live, const struct domain *domain)
{
	return span_list_totals(live->part->spans, domain->key).is_final;
}

/* Updates only the table, which can be pruned.  A file's reader also keeps a list of all events. */
static void take_process_event(struct live *live, struct cursor *c)
{
	struct domain *domain = session_domain(live->session, cursor_bounded(c, MAX_DOMAIN_KEY));
	struct process_event event;

	if (!domain || !decode_process_event(c, &live->metadata.known, &event))
		return;
	if (!domain->processes)
		domain->processes = process_table_create();
	process_table_apply(domain->processes, &event);
}

static void take_queued_chunk(struct live *live, struct queued_chunk *queued_chunk)
{
	struct cursor chunk = cursor_over(queued_chunk->records->data, queued_chunk->records->len),
		      body;
	uint64_t type;

	while (next_record(&chunk, &type, &body))
		if (type == RECORD_CLOCK)
			live->newest_ns = queued_chunk->end_ns = cursor_varint(&body);
		else if (type == RECORD_PROCESS)
			take_process_event(live, &body);
		else if (queued_chunk->kind == CHUNK_METADATA)
			read_metadata_record(&live->metadata, type, &body);

	if (queued_chunk->kind == CHUNK_SAMPLES)
		g_queue_push_tail(&live->waiting, queued_chunk);
	else
		destroy_queued_chunk(queued_chunk);
}

static void take_unread(struct live *live)
{
	eventfd_t count;
	GQueue chunks;

	g_mutex_lock(&live->lock);
	eventfd_read(live->wake, &count);
	chunks = live->unread;
	g_queue_init(&live->unread);
	live->unread_bytes = 0;
	g_cond_broadcast(&live->emptied);
	g_mutex_unlock(&live->lock);

	while (chunks.length)
		take_queued_chunk(live, g_queue_pop_head(&chunks));
}

static gboolean is_among(G_GNUC_UNUSED void *id, void *image, void *images)
{
	return g_hash_table_contains(images, image);
}

/* Removes the images that ended by @time_ns. */
static void forget_images(GPtrArray *images, uint64_t time_ns, GHashTable *forgotten)
{
	for (size_t i = images->len; i--;) {
		if (((const struct image *)images->pdata[i])->until_ns > time_ns)
			continue;
		g_hash_table_add(forgotten, images->pdata[i]);
		g_ptr_array_remove_index(images, i);
	}
}

/* A late record about a domain that was dropped creates a placeholder for it. */
static bool is_placeholder(const struct domain *domain)
{
	return domain->domid == UNATTACHED_DOMID && !strcmp(domain->name, "unknown");
}

static void drop_old_state(struct live *live)
{
	g_autoptr(GHashTable) forgotten = g_hash_table_new(NULL, NULL);
	struct session *session = live->session;

	/* A sample may be a little older than the clock before it. */
	uint64_t time_ns = live->end_ns - MIN(live->end_ns, LAG_NS);

	g_queue_clear_full(&live->shown, destroy_queued_chunk);
	forget_images(session->xen->images, time_ns, forgotten);
	for (size_t i = session->domains->len; i--;) {
		struct domain *domain = session->domains->pdata[i];

		if (live_has_ended(live, domain) || is_placeholder(domain)) {
			forget_images(domain->images, TIME_FOREVER, forgotten);
			forget_images(domain->programs, TIME_FOREVER, forgotten);
			session->by_key->pdata[domain->key] = NULL;
			g_ptr_array_remove_index(session->domains, i);
			continue;
		}
		forget_images(domain->images, time_ns, forgotten);
		if (domain->processes)
			process_table_prune(domain->processes, time_ns);
		for (size_t j = 0; j < domain->programs->len; j++)
			((struct image *)domain->programs->pdata[j])->sysroot = domain->sysroot;
	}
	if (g_hash_table_size(forgotten))
		g_hash_table_foreach_remove(live->metadata.known.images, is_among, forgotten);
}

static void time_interval(struct live *live)
{
	struct session *session = live->session;
	struct part *part = live->part;

	span_list_empty(part->spans);
	read_shown_spans(live);
	span_list_finish(part->spans);

	session_info_clear(&part->info);
	session_info_copy(&part->info, &session->info);
	part->first_ns = live->end_ns;
	part->last_ns = live->end_ns = part->spans->clock.time_ns;
	session->since_ns = part_clock(part, part->first_ns);
	session->until_ns = part_clock(part, part->last_ns);
	session->elapsed_ns = part->last_ns - part->first_ns;
}

bool live_advance(struct live *live)
{
	const struct queued_chunk *last = NULL;

	take_unread(live);
	for (const GList *link = live->waiting.head; link; link = link->next) {
		const struct queued_chunk *queued_chunk = link->data;

		if (queued_chunk->end_ns >= live->due_ns &&
		    queued_chunk->end_ns + LAG_NS <= live->newest_ns)
			last = queued_chunk;
	}
	if (!last)
		return false;

	drop_old_state(live);
	while (g_queue_peek_tail(&live->shown) != last)
		g_queue_push_tail(&live->shown, g_queue_pop_head(&live->waiting));
	time_interval(live);

	/*
	 * Intervals end on a grid, so that they do not drift, but last at least half their length.
	 */
	live->due_ns =
		(live->end_ns + live->interval_ns * 3 / 2) / live->interval_ns * live->interval_ns;
	return true;
}
