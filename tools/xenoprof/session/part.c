// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/part.h"

#include "session/late_stacks.h"
#include "util/file.h"
#include "util/machine.h"

#define MAX_ALL_PROCESS_EVENTS (4 * MAX_PROCESS_EVENTS)

/* Twice what an event may take, which leaves half of the memory for the rest. */
#define BYTES_FOR_PROCESS_EVENT 768

/* A small file must not exhaust memory, so each span beyond FREE_SPANS needs bytes in the file. */
#define FREE_SPANS (1 << 16)
#define BYTES_FOR_SPAN 4

#define FIRST_TAIL_BYTES 1024

/* The longest time from a sample to its flush. */
#define MAX_FLUSH_NS NS_PER_SECOND

/* For processes and late stacks, only notes which chunks have them. */
static void read_metadata(struct session *session, struct part *part, struct table_cache *tables)
{
	struct metadata metadata;
	struct cursor chunk, body;
	uint64_t type;

	metadata_init(&metadata, session, tables);
	while (chunk_reader_next(&part->chunks, CHUNK_METADATA, &chunk)) {
		bool is_good = true, has_processes = false;

		for (; next_record(&chunk, &type, &body); is_good &= !body.failed) {
			read_metadata_record(&metadata, type, &body);
			has_processes |= type == RECORD_PROCESS || type == RECORD_LATE_STACK;
		}
		part->damaged_metadata += !is_good || chunk.failed;
		if (has_processes)
			g_array_append_val(part->process_chunks, part->chunks.chunk_offset);
	}
	part->damaged_metadata += part->chunks.damaged_chunks;
	metadata_deinit(&metadata);
}

static void read_counts(struct span_list *spans, struct cursor *c)
{
	uint32_t key = cursor_bounded(c, MAX_DOMAIN_KEY);
	struct counts counts = {};

	counts.of[COUNT_LOST] = cursor_bounded(c, MAX_COUNT);
	counts.of[COUNT_FILTERED] = cursor_bounded(c, MAX_COUNT);
	counts.is_final = cursor_varint(c);
	counts.taken = cursor_bounded(c, 3 * MAX_COUNT);
	for (enum count i = COUNT_THROTTLED; i < NR_COUNTS && cursor_left(c); i++)
		counts.of[i] = cursor_bounded(c, max_count(i));
	if (!c->failed && key != XEN_KEY)
		span_list_add_counts(spans, key, &counts);
}

static void read_clock(struct span_list *spans, struct cursor *c, uint64_t newest_ns)
{
	struct flush_clock clock = { .sampled_ns = cursor_bounded(c, INT64_MAX) };

	clock.sampled_ns = MIN(clock.sampled_ns, MAX_TIME_NS);
	clock.ticks = cursor_bounded(c, INT64_MAX);
	if (cursor_left(c)) {
		clock.time_ns = cursor_bounded(c, INT64_MAX);
		clock.cpus = cursor_bounded(c, UINT32_MAX);
	} else {
		clock.time_ns = span_list_estimate_time(spans, clock.sampled_ns, newest_ns);
	}
	if (!c->failed)
		span_list_add_clock(spans, clock);
}

void read_timed_record(struct span_list *spans, uint64_t type, struct cursor *c, uint64_t newest_ns)
{
	if (type == RECORD_COUNTS)
		read_counts(spans, c);
	else if (type == RECORD_CLOCK)
		read_clock(spans, c, newest_ns);
}

static uint64_t newest_sample(struct cursor c, uint64_t newest_ns)
{
	struct frame frames[MAX_STACK_DEPTH];
	struct sample_codec codec = {};

	while (cursor_left(&c) && decode_sample(&codec, &c, frames))
		newest_ns = MAX(newest_ns, MIN(codec.last.time_ns, MAX_TIME_NS));
	return newest_ns;
}

/* On the first pass @file is not NULL, and gets the domains that only chunks of samples name. */
static void read_spans(struct session *file, struct part *part)
{
	struct cursor chunk, body;
	uint64_t type, newest_ns = 0;

	part->spans = span_list_create(FREE_SPANS + part->chunks.size / BYTES_FOR_SPAN);
	chunk_reader_rewind(&part->chunks);
	while (chunk_reader_next(&part->chunks, CHUNK_SAMPLES, &chunk)) {
		bool is_good = true;

		for (; next_record(&chunk, &type, &body); is_good &= !body.failed) {
			if (file && (type == RECORD_DOMAIN || type == RECORD_COUNTS))
				read_fallback_domain(file, type, body);
			if (type == RECORD_SAMPLES && !part->info.has_timed_clocks)
				newest_ns = newest_sample(body, newest_ns);
			read_timed_record(part->spans, type, &body, newest_ns);
		}
		part->damaged_metadata += file && !is_good;
	}
	span_list_finish(part->spans);

	for (size_t i = 0; i < part->spans->spans->len; i++) {
		span_at(part->spans, i)->from_ns += part->offset_ns;
		span_at(part->spans, i)->until_ns += part->offset_ns;
	}
}

struct session *open_file(const char *path, struct table_cache *tables, GError **error)
{
	g_autoptr(Session) session = session_create();
	struct part *part = part_create();

	g_ptr_array_add(session->parts, part);
	session->path = g_strdup(path);
	part->path = g_strdup(path);
	if (!chunk_reader_init(&part->chunks, path, error))
		return NULL;
	read_metadata(session, part, tables);
	session_info_copy(&part->info, &session->info);
	read_spans(session, part);

	for (size_t i = 0; i < session->by_key->len; i++) {
		const struct domain *domain = session_domain(session, i);

		for (size_t j = 0; domain && j < domain->programs->len; j++) {
			struct image *program = domain->programs->pdata[j];

			g_hash_table_insert(part->programs, GUINT_TO_POINTER(program->id), program);
		}
	}
	part->first_ns = span_at(part->spans, 0)->from_ns;
	part->last_ns = span_at(part->spans, part->spans->spans->len - 1)->until_ns;
	session->bytes = part->chunks.size;
	return g_steal_pointer(&session);
}

/* Returns false if the limit on events is reached. */
static bool add_process_event(struct domain *domain, struct process_event event, size_t *room)
{
	if (*room)
		return --*room, domain_add_process_event(domain, &event);

	/* Better no names from here on than stale ones. */
	event.change = PROCESSES_UNKNOWN;
	if (!domain->has_unread_processes)
		domain_add_process_event(domain, &event);
	domain->has_unread_processes = true;
	return false;
}

static void add_late_stack(struct session *session, struct part *part, struct cursor body)
{
	part->late_stacks = part->late_stacks ?: late_stacks_create();
	if (!late_stacks_add(part->late_stacks, body))
		session_warn(
			session,
			"too many stacks were stored after their samples, so later ones are cut short; record shorter sessions");
}

static void read_processes(struct session *session, struct part *part)
{
	size_t room = MIN(MAX_ALL_PROCESS_EVENTS, usable_memory() / BYTES_FOR_PROCESS_EVENT);
	const struct definitions known = { .images = part->programs };
	struct process_event event;
	struct cursor chunk, body;
	bool has_all = true;
	uint64_t type;

	for (size_t i = 0; i < part->process_chunks->len; i++) {
		chunk_reader_seek(&part->chunks, g_array_index(part->process_chunks, uint64_t, i));
		if (!chunk_reader_next(&part->chunks, CHUNK_METADATA, &chunk))
			break;
		while (next_record(&chunk, &type, &body)) {
			struct domain *domain =
				type == RECORD_PROCESS ?
					part_domain(session, part, cursor_varint(&body)) :
					NULL;

			if (type == RECORD_LATE_STACK)
				add_late_stack(session, part, body);
			if (!domain || !decode_process_event(&body, &known, &event))
				continue;
			event.time_ns += part->offset_ns;
			has_all &= add_process_event(domain, event, &room);
		}
	}
	if (!has_all)
		session_warn(
			session,
			"the session has more processes than can be read, so later ones have no names; record shorter sessions, or report with more memory");
}

bool part_load(struct session *session, struct part *part)
{
	g_autoptr(GError) problem = NULL;

	if (part->chunks.fd < 0 && !chunk_reader_reopen(&part->chunks, part->path, &problem)) {
		session_warn(session, "%s", problem->message);
		return false;
	}
	if (!part->spans)
		read_spans(NULL, part);
	if (!part->has_read_processes)
		read_processes(session, part);
	part->has_read_processes = true;
	return true;
}

void part_unload(struct session *session, struct part *part)
{
	for (size_t i = 0; part->has_read_processes && i < session->domains->len; i++)
		domain_forget_processes(session->domains->pdata[i]);
	part->has_read_processes = false;
	g_clear_pointer(&part->late_stacks, late_stacks_destroy);
	g_clear_pointer(&part->spans, span_list_destroy);
	chunk_reader_deinit(&part->chunks);
}

/* An old clock record has no time and leaves out pauses, so the last samples' times bound those. */
static bool peek_length(struct chunk_reader *chunks, bool has_timed_clocks, uint64_t tail_bytes,
			uint64_t *length_ns_ret)
{
	uint64_t type, newest_ns = 0, paused_ns = 0;
	struct cursor chunk, body;
	bool is_found = false;

	chunk_reader_seek(chunks, chunks->size - MIN(chunks->size, tail_bytes));
	while (chunk_reader_next(chunks, CHUNK_SAMPLES, &chunk)) {
		while (next_record(&chunk, &type, &body)) {
			uint64_t sampled_ns;

			if (type == RECORD_SAMPLES && !has_timed_clocks)
				newest_ns = newest_sample(body, newest_ns);
			if (type != RECORD_CLOCK)
				continue;
			sampled_ns = cursor_bounded(&body, MAX_TIME_NS);
			if (newest_ns && newest_ns + MAX_FLUSH_NS > sampled_ns)
				paused_ns = MAX(paused_ns, newest_ns + MAX_FLUSH_NS - sampled_ns);
			cursor_varint(&body);
			*length_ns_ret = cursor_bounded(&body, MAX_TIME_NS) ?:
						 MIN(sampled_ns + paused_ns, MAX_TIME_NS);
			is_found = has_timed_clocks || newest_ns;
		}
	}
	return is_found || tail_bytes >= chunks->size;
}

void peek_file(const char *path, struct session_info *info, uint64_t *length_ns_ret)
{
	struct chunk_reader chunks;
	bool is_open = chunk_reader_init(&chunks, path, NULL);
	struct cursor chunk, body;
	uint64_t type;

	while (is_open && !info->source && chunk_reader_next(&chunks, CHUNK_METADATA, &chunk))
		while (next_record(&chunk, &type, &body))
			if (type == RECORD_INFO)
				decode_info(&body, info);
	for (uint64_t bytes = FIRST_TAIL_BYTES;
	     is_open && !peek_length(&chunks, info->has_timed_clocks, bytes, length_ns_ret);)
		bytes *= 4;
	chunk_reader_deinit(&chunks);
}
