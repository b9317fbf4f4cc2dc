// SPDX-License-Identifier: GPL-2.0-or-later
/* A session and its parts as objects, apart from how they are read. */
#include "session/late_stacks.h"
#include "session/part.h"

#define MAX_WARNINGS 1000

struct part *part_create(void)
{
	struct part *part = g_new0(struct part, 1);

	part->until_ns = TIME_FOREVER;
	for (uint32_t i = 0; i < MAX_EVENTS; i++)
		part->events[i] = i;
	part->has_event = UINT64_MAX;
	part->programs = g_hash_table_new(NULL, NULL);
	part->process_chunks = g_array_new(false, false, sizeof(uint64_t));
	part->chunks.fd = -1;
	return part;
}

void part_destroy(struct part *part)
{
	chunk_reader_deinit(&part->chunks);
	g_array_unref(part->process_chunks);
	span_list_destroy(part->spans);
	g_clear_pointer(&part->late_stacks, late_stacks_destroy);
	g_hash_table_unref(part->programs);
	g_clear_pointer(&part->domains, g_hash_table_unref);
	session_info_clear(&part->info);
	g_free(part->path);
	g_free(part);
}

struct session *session_create(void)
{
	struct session *session = g_new0(struct session, 1);

	session_info_describe_source(&session->info);
	session->xen = domain_create(XEN_KEY, UNKNOWN_ID, "Xen");
	session->domains = domain_list_create();
	session->warnings = g_ptr_array_new_with_free_func(g_free);
	session->binaries = g_array_new(false, false, sizeof(struct binary));
	g_array_set_clear_func(session->binaries, (GDestroyNotify)binary_clear);
	session->parts = g_ptr_array_new_with_free_func((GDestroyNotify)part_destroy);
	session->gaps = g_array_new(false, false, sizeof(struct gap));
	session->by_key = g_ptr_array_new();
	g_ptr_array_add(session->by_key, session->xen);
	return session;
}

void session_destroy(struct session *session)
{
	if (!session)
		return;
	g_ptr_array_unref(session->by_key);
	g_array_unref(session->gaps);
	g_ptr_array_unref(session->parts);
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

void session_warn(struct session *session, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	if (session->warnings->len >= MAX_WARNINGS)
		return;
	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	if (!g_ptr_array_find_with_equal_func(session->warnings, text, g_str_equal, NULL))
		g_ptr_array_add(session->warnings, g_steal_pointer(&text));
}

double session_missing_ns(const struct session *session)
{
	double sum = 0;

	for (size_t i = 0; i < session->gaps->len; i++)
		sum += g_array_index(session->gaps, struct gap, i).until_ns -
		       g_array_index(session->gaps, struct gap, i).since_ns;
	return sum;
}

bool session_has_processes(const struct session *session)
{
	for (size_t i = 0; i < session->domains->len; i++)
		if (((const struct domain *)session->domains->pdata[i])->processes)
			return true;
	return false;
}
