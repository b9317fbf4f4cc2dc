// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/window.h"

#include <unistd.h>

#include "session/records.h"
#include "session/series.h"

struct merger {
	struct stream *stream;
	struct session_info info;
	struct event events[MAX_EVENTS];
	struct domain *xen;
	GPtrArray *domains;
	GHashTable *by_identity;
	GHashTable *placed; /* Images, by all that tells them apart. */
	GHashTable *warnings;
	bool is_cut_short;
	uint64_t elapsed_ns, ticks;

	/* Of the session that is being added: its part in the window follows what is there. */
	uint64_t from_ns, until_ns;
	uint32_t event_numbers[MAX_EVENTS];
	GHashTable *by_source;
};

struct placed {
	uint64_t id, until_ns;
};

static void warn_once(struct merger *merger, const char *text)
{
	if (g_hash_table_add(merger->warnings, g_strdup(text)))
		put_warning(merger->stream, text);
}

static uint64_t shift(const struct merger *merger, uint64_t time_ns)
{
	return merger->elapsed_ns + CLAMP(time_ns, merger->from_ns, merger->until_ns) -
	       merger->from_ns;
}

static struct domain *merged_domain(struct merger *merger, const struct domain *source)
{
	struct domain *domain = source->key == XEN_KEY ?
					merger->xen :
					g_hash_table_lookup(merger->by_source, source);
	g_autofree char *identity = NULL;

	if (domain)
		return domain;
	identity = g_strdup_printf("%u %s %s", source->domid, source->uuid ?: "", source->name);
	domain = g_hash_table_lookup(merger->by_identity, identity);

	/* dom0 keeps its identity when the host reboots, but not its slide. */
	if (!domain || (domain->facts.text_start && source->facts.text_start &&
			domain->facts.text_start != source->facts.text_start)) {
		domain = domain_create(MIN(merger->domains->len + 1, MAX_DOMAIN_KEY), source->domid,
				       source->name);
		domain->uuid = g_strdup(source->uuid);
		domain->type = source->type;
		domain->pvh = source->pvh;
		domain->vcpus = source->vcpus;
		put_domain(merger->stream, domain);
		g_ptr_array_add(merger->domains, domain);
		g_hash_table_insert(merger->by_identity, g_steal_pointer(&identity), domain);
	}
	g_hash_table_insert(merger->by_source, (void *)source, domain);
	return domain;
}

static void copy_sample(void *context, const struct domain *source, const struct sample *sample)
{
	struct merger *merger = context;
	struct sample copy = *sample;
	const struct domain *domain;

	if (sample->time_ns < merger->from_ns || sample->time_ns >= merger->until_ns)
		return;
	domain = merged_domain(merger, source);
	copy.domain = domain->key;
	copy.event = merger->event_numbers[sample->event];
	copy.time_ns = shift(merger, sample->time_ns);
	put_sample(merger->stream, domain, &copy);
}

/* One that stays from session to session stays one image, or a week would have thousands. */
static void copy_image(struct merger *merger, uint32_t key, struct image *image)
{
	g_autofree char *identity = NULL;
	struct placed *placed;

	image->from_ns = shift(merger, image->from_ns);
	image->until_ns = shift(merger, image->until_ns);
	if (image->from_ns >= image->until_ns)
		return;

	identity =
		g_strdup_printf("%u %d %" PRIu64 " %" PRIx64 " %" PRIx64 " %" PRIx64 " %s %s", key,
				image->kind, put_table(merger->stream, image->table), image->base,
				image->start, image->end, image->build_id ?: "", image->name);
	placed = g_hash_table_lookup(merger->placed, identity);
	if (placed && placed->until_ns == image->from_ns) {
		put_image_gone(merger->stream, placed->id, image->until_ns);
	} else {
		placed = g_new(struct placed, 1);
		placed->id = put_image(merger->stream, key, image);
		g_hash_table_insert(merger->placed, g_steal_pointer(&identity), placed);
	}
	placed->until_ns = image->until_ns;
}

/* Counts have no times, so a session that is cut gives its share of them. */
static void copy_domain(struct merger *merger, const struct domain *source, double share)
{
	struct domain *domain = merged_domain(merger, source);
	struct counts *counts = &domain->counts;

	counts->lost += source->counts.lost * share;
	counts->filtered += source->counts.filtered * share;
	counts->throttled += source->counts.throttled * share;
	counts->awake_ns += source->counts.awake_ns * share;
	counts->asleep_ns += source->counts.asleep_ns * share;
	if (domain->key != XEN_KEY)
		put_counts(merger->stream, domain);
	if (source->facts.text_start || !domain->facts.text_start) {
		domain->facts.text_start = source->facts.text_start;
		put_facts(merger->stream, domain->key, &source->facts);
	}
	put_no_symbols(merger->stream, domain->key, source->no_symbols_reason);
	if (source->sysroot)
		put_sysroot(merger->stream, domain->key, source->sysroot);

	for (size_t i = 0; i < source->images->len; i++)
		copy_image(merger, domain->key, source->images->pdata[i]);
	if (!source->processes)
		return;

	for (size_t i = 0; i < source->programs->len; i++)
		put_image(merger->stream, domain->key, source->programs->pdata[i]);
	for (size_t i = 0; i < source->process_events->len; i++) {
		struct process_event event =
			g_array_index(source->process_events, struct process_event, i);

		event.time_ns = shift(merger, event.time_ns);
		put_process_event(merger->stream, domain->key, &event);
	}
	put_process_event(merger->stream, domain->key,
			  &(struct process_event){ .change = PROCESSES_UNKNOWN,
						   .time_ns = shift(merger, TIME_FOREVER) });
}

static void match_events(struct merger *merger, const struct session *session)
{
	for (uint32_t i = 0, j = 0; i < MAX_EVENTS; i++, j = 0) {
		const struct event *event = &session->events[i];
		const char *name = event->name ?: "";

		while (j + 1 < MAX_EVENTS && merger->events[j].name &&
		       strcmp(merger->events[j].name, name))
			j++;
		if (!merger->events[j].name) {
			merger->events[j].name = g_strdup(name);
			put_event(merger->stream, j, event);
		}
		merger->event_numbers[i] = j;
	}
}

static void note_end(void *end_ns, G_GNUC_UNUSED const struct domain *domain,
		     const struct sample *sample)
{
	*(uint64_t *)end_ns = MAX(*(uint64_t *)end_ns, sample->time_ns + 1);
}

static void add_session(struct merger *merger, struct session *session, struct window window)
{
	uint64_t end_ns = 0;
	double share;

	session_read_samples(session, note_end, &end_ns);
	end_ns = MIN(MAX(end_ns, session->elapsed_ns), MAX_TIME_NS);
	merger->from_ns = CLAMP((window.since - session->info.started) * 1e9, 0, end_ns);
	merger->until_ns = CLAMP((window.until - session->info.started) * 1e9, 0, end_ns);
	if (merger->from_ns >= merger->until_ns)
		return;
	share = (double)(merger->until_ns - merger->from_ns) / end_ns;

	if (!merger->elapsed_ns) {
		session->info.started += merger->from_ns / 1000000000;
		g_clear_pointer(&session->info.series_name, g_free);
		put_info(merger->stream, &session->info);
		merger->info.source = g_strdup(session->info.source);
	} else if (g_strcmp0(merger->info.source, session->info.source)) {
		warn_once(merger,
			  "these sessions have different sources; narrow --since and --until");
	}
	match_events(merger, session);
	g_hash_table_remove_all(merger->by_source);
	session_read_samples(session, copy_sample, merger);

	copy_domain(merger, session->xen, share);
	for (size_t i = 0; i < session->domains->len; i++)
		copy_domain(merger, session->domains->pdata[i], share);
	if (session->damaged_chunks)
		warn_once(merger, "one of the sessions is damaged");
	for (size_t i = 0; i < session->warnings->len; i++)
		warn_once(merger, session->warnings->pdata[i]);
	merger->is_cut_short |= !session->is_complete;
	merger->elapsed_ns += merger->until_ns - merger->from_ns;
	merger->ticks += session->ticks * share;
}

static GArray *list_members(struct session_name name, struct window window, GError **error)
{
	g_autoptr(GArray) members = series_list(name.dir);
	char *path;

	if (!name.name && members->len)
		return g_steal_pointer(&members);
	path = store_find((struct session_name){ name.dir, name.name ?: DEFAULT_SESSION_NAME },
			  error);
	if (!path)
		return NULL;
	g_array_set_size(members, 0);
	g_array_append_vals(members,
			    &(struct member){ .path = path,
					      .started = MIN(window.until, 0),
					      .ended = INT64_MAX },
			    1);
	return g_steal_pointer(&members);
}

static bool merge(struct writer *writer, const GArray *members, struct window window,
		  GError **error)
{
	g_autoptr(GHashTable) by_identity =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) placed =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GHashTable) warnings =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(Domain) xen = domain_create(XEN_KEY, UNKNOWN_ID, "Xen");
	g_autoptr(GHashTable) by_source = g_hash_table_new(NULL, NULL);
	g_autoptr(Stream) stream = stream_create(writer_sink(writer));
	g_autoptr(GPtrArray) domains = domain_list_create();
	struct merger merger = { .stream = stream,
				 .xen = xen,
				 .domains = domains,
				 .by_identity = by_identity,
				 .placed = placed,
				 .warnings = warnings,
				 .by_source = by_source };

	for (size_t i = 0; i < members->len; i++) {
		const struct member *member = &g_array_index(members, struct member, i);
		g_autoptr(Session) session = NULL;
		g_autoptr(GError) problem = NULL;

		if (member->started > window.until || member->ended < window.since)
			continue;
		session =
			session_open((struct session_name){ "/dev/null", member->path }, &problem);
		if (session)
			add_session(&merger, session, window);
		else
			put_warning(stream, problem->message);
	}
	put_clock(stream, merger.elapsed_ns, merger.ticks);
	if (!merger.is_cut_short)
		put_end(stream);
	stream_flush(stream);

	for (size_t i = 0; i < MAX_EVENTS; i++)
		event_clear(&merger.events[i]);
	session_info_clear(&merger.info);
	return merger.elapsed_ns ?
		       writer_sync(writer, error) :
		       fail(error, "nothing was recorded in that time; widen --since and --until");
}

struct session *session_open_window(struct session_name name, struct window window, GError **error)
{
	g_autoptr(GArray) members = list_members(name, window, error);
	g_autoptr(Writer) writer = NULL;

	/* It is never published, so it goes with the writer, and lives on in the reader. */
	if (!members ||
	    !(writer = writer_create((struct session_name){ g_get_tmp_dir(), "window" }, error)) ||
	    !merge(writer, members, window, error))
		return NULL;
	return session_open(
		(struct session_name){ "/dev/null", writer_draft(writer)->temporary_path }, error);
}
