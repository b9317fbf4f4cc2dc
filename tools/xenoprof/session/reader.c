// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/reader.h"

#include "session/pass.h"
#include "util/machine.h"
#include "util/progress.h"

#define MAX_ALL_PROCESS_EVENTS (4 * MAX_PROCESS_EVENTS)

/* Twice what one may take, which leaves half of the memory for the rest. */
#define BYTES_FOR_PROCESS_EVENT 768

/* Returns whether all records were well formed. */
static bool read_records(struct pass *pass, struct cursor chunk,
			 void (*read_record)(struct pass *, uint64_t, struct cursor *))
{
	struct cursor body;
	bool good = true;
	uint64_t type;

	while (next_record(&chunk, &type, &body)) {
		read_record(pass, type, &body);
		good &= !body.failed;
	}
	return good && !chunk.failed;
}

static void read_metadata(struct session *session)
{
	STEP("reading the session", 0);
	struct pass pass = { .session = session,
			     .max_process_events = MIN(MAX_ALL_PROCESS_EVENTS,
						       usable_memory() / BYTES_FOR_PROCESS_EVENT) };
	struct cursor chunk;

	definitions_init(&pass.known);
	while (chunk_reader_next(&session->chunks, CHUNK_METADATA, &chunk))
		session->damaged_metadata += !read_records(&pass, chunk, read_metadata_record);
	session->damaged_metadata += session->chunks.damaged_chunks;
	definitions_deinit(&pass.known);
	if (pass.lacks_processes)
		g_ptr_array_add(
			session->warnings,
			g_strdup(
				"the session has more processes than can be read, so later ones have no names; report a shorter time, or with more memory"));
	if (pass.known.table_bytes > MAX_TABLE_BYTES)
		g_ptr_array_add(
			session->warnings,
			g_strdup_printf(
				"only the first %d MiB of the session's symbols were read; give --vmlinux for the domains that lack them",
				MAX_TABLE_BYTES >> 20));
}

struct session *session_create(void)
{
	struct session *session = g_new0(struct session, 1);

	session->xen = domain_create(XEN_KEY, UNKNOWN_ID, "Xen");
	session->domains = domain_list_create();
	session->warnings = g_ptr_array_new_with_free_func(g_free);
	session->binaries = g_array_new(false, false, sizeof(struct binary));
	g_array_set_clear_func(session->binaries, (GDestroyNotify)binary_clear);
	session->by_key = g_ptr_array_new();
	g_ptr_array_add(session->by_key, session->xen);
	return session;
}

void session_peek_info(const char *path, struct session_info *info)
{
	struct chunk_reader chunks = {};
	bool is_open = chunk_reader_init(&chunks, path, NULL);
	struct cursor chunk, body;
	uint64_t type;

	while (is_open && !info->source && chunk_reader_next(&chunks, CHUNK_METADATA, &chunk))
		while (next_record(&chunk, &type, &body))
			if (type == RECORD_INFO)
				read_info(info, &body);
	chunk_reader_deinit(&chunks);
}

struct session *session_open(struct session_name name, GError **error)
{
	char *path = store_find(name, error);
	g_autoptr(Session) session = NULL;

	if (!path)
		return NULL;

	session = session_create();
	session->path = path;
	if (!chunk_reader_init(&session->chunks, path, error))
		return NULL;
	read_metadata(session);
	return g_steal_pointer(&session);
}

void session_destroy(struct session *session)
{
	if (!session)
		return;
	if (session->path)
		chunk_reader_deinit(&session->chunks);
	g_ptr_array_unref(session->by_key);
	g_ptr_array_unref(session->warnings);
	g_array_unref(session->binaries);
	g_ptr_array_unref(session->domains);
	domain_destroy(session->xen);
	for (size_t i = 0; i < MAX_EVENTS; i++)
		event_clear(&session->events[i]);
	session_info_clear(&session->info);
	g_free(session->path);
	g_free(session);
}

void session_read_samples(struct session *session, sample_visitor *visit, void *context)
{
	STEP("reading samples", session->chunks.size);
	struct pass pass = { .session = session, .visit = visit, .context = context };
	struct cursor chunk;

	if (session->live) {
		session->read_live(session, visit, context);
		return;
	}
	session->damaged_chunks = session->damaged_metadata;
	chunk_reader_rewind(&session->chunks);
	while (chunk_reader_next(&session->chunks, CHUNK_SAMPLES, &chunk)) {
		session->damaged_chunks += !read_records(&pass, chunk, read_sample_record);
		step_advance(session->chunks.offset);
	}
	session->damaged_chunks += session->chunks.damaged_chunks;
}

bool session_has_processes(const struct session *session)
{
	for (size_t i = 0; i < session->domains->len; i++)
		if (((const struct domain *)session->domains->pdata[i])->processes)
			return true;
	return false;
}
