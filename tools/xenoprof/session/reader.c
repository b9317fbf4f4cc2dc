// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/reader.h"

#include "session/merge.h"
#include "session/part.h"
#include "session/samples.h"
#include "session/series.h"
#include "session/window.h"
#include "util/progress.h"

#define EMPTY_WINDOW g_quark_from_static_string("xenoprof-empty-window")

/* The wall-clock range of all the files that were compared with a window. */
struct extent {
	int64_t since_ns, until_ns;
	bool is_dated;
};

static void extend(struct extent *all, const struct session_info *info, uint64_t length_ns)
{
	all->since_ns = MIN(all->since_ns, info->started_ns);
	all->until_ns = MAX(all->until_ns, info->started_ns + (int64_t)length_ns);
	all->is_dated |= info->started_ns != 0;
}

/* The files that may have some of the window, in the order in which they were recorded. */
static GPtrArray *choose_files(struct session_name name, struct window window, struct clocks now,
			       struct extent *all, GError **error)
{
	bool spans_files = is_windowed(window) && window.since.kind != MOMENT_OFFSET &&
			   window.until.kind != MOMENT_OFFSET;
	const struct session_name usual = { name.dir, name.name ?: DEFAULT_SESSION_NAME };
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *path = store_find(usual, NULL);
	g_autoptr(GPtrArray) members =
		!name.name && (spans_files || !path) ? series_list(name.dir) : g_ptr_array_new();

	if (!members->len && !path)
		return (void *)store_find(usual, error);
	if (members->len && !spans_files && window.since.kind && window.until.kind &&
	    (window.since.kind == MOMENT_OFFSET) != (window.until.kind == MOMENT_OFFSET))
		return fail_null(
			error,
			"an offset counts from one session's start, and a rotation has many; give two times, or --session");
	if (!members->len)
		g_ptr_array_add(paths, g_steal_pointer(&path));

	for (size_t i = 0; i < members->len; i++) {
		const struct series_member *member = members->pdata[i];

		if (spans_files)
			extend(all, &member->info, member->length_ns);
		if (spans_files ?
			    window_overlaps(window, now, &member->info, 0, member->length_ns) :
			    i + 1 == members->len)
			g_ptr_array_add(paths, g_strdup(member->path));
	}
	return g_steal_pointer(&paths);
}

static char *describe_moment(struct moment moment, struct clocks now)
{
	if (moment.kind == MOMENT_OFFSET)
		return g_strdup_printf("+%gs", moment.ns / 1e9);
	return format_moment(moment.kind == MOMENT_AGO ? now.wall_ns - moment.ns : moment.ns,
			     "%F %T");
}

/* The message says how the window was understood, since a moment need not name its day. */
static struct session *fail_empty_window(struct window window, struct clocks now, struct extent all,
					 GError **error)
{
	g_autoptr(GString) text = g_string_new("nothing was recorded");
	g_autofree char *since = describe_moment(window.since, now),
			*until = describe_moment(window.until, now);
	g_autofree char *first = format_moment(all.since_ns, "%F %T"),
			*last = format_moment(all.until_ns, "%F %T %Z");

	if (window.since.kind)
		g_string_append_printf(text, " from %s", since);
	g_string_append_printf(text, window.until.kind ? " until %s" : " on", until);
	if (all.is_dated)
		g_string_append_printf(
			text, "; the recording is from %s until %s, so move or widen the window",
			first, last);
	else
		g_string_append_printf(text,
				       "; the session has no date, so give offsets up to +%gs",
				       all.until_ns / 1e9);
	g_set_error_literal(error, EMPTY_WINDOW, ERROR_FAILED, text->str);
	return NULL;
}

bool is_empty_window(const GError *error)
{
	return error->domain == EMPTY_WINDOW;
}

/* The first file that has some of the window becomes the session, and the others join it. */
static struct session *open_files(const GPtrArray *paths, struct window window, struct clocks now,
				  struct extent all, GError **error)
{
	STEP("reading the session", paths->len > 1 ? paths->len : 0);
	g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
	struct table_cache tables = { .is_shared = paths->len > 1 };
	struct session *session = NULL;
	struct merger *merger = NULL;

	for (size_t i = 0; i < paths->len; step_advance(++i)) {
		g_autoptr(GError) problem = NULL;
		g_autoptr(Session) file = open_file(paths->pdata[i], &tables, &problem);

		if (!file)
			g_ptr_array_add(problems, g_strdup(problem->message));
		else if (!window_cut_part(window, now, session_part(file, 0)))
			extend(&all, &file->info, session_part(file, 0)->last_ns);
		else if (!session)
			window_add_part(session = g_steal_pointer(&file), window, now);
		else
			window_add_part(merge_file(merger = merger ?: merger_create(session), file),
					window, now);
	}
	g_clear_pointer(&merger, merger_destroy);
	table_cache_clear(&tables);

	if (!session && problems->len)
		return fail_null(error, "%s", (const char *)problems->pdata[0]);
	if (!session)
		return fail_empty_window(window, now, all, error);
	for (size_t i = 0; i < problems->len; i++)
		session_warn(session, "%s", (const char *)problems->pdata[i]);
	window_finish(session, now);
	return session;
}

struct session *session_open_window(struct session_name name, struct window window, GError **error)
{
	const struct clocks now = read_clocks();
	struct extent all = { .since_ns = INT64_MAX };
	g_autoptr(GPtrArray) paths = choose_files(name, window, now, &all, error);

	return paths ? open_files(paths, window, now, all, error) : NULL;
}

void session_visit(struct session *session, const struct session_visitor *visitor, void *context)
{
	STEP("reading samples", session->bytes);
	uint64_t bytes = 0;

	session->damaged_chunks = 0;
	for (size_t i = 0; i < session->parts->len; i++) {
		struct part *part = session_part(session, i);

		if (!session->live && !part_load(session, part))
			continue;
		if (visitor->begin_part)
			visitor->begin_part(context, part);
		if (session->live)
			session->read_live(session, visitor, context);
		else
			read_samples_of_part(session, part, bytes, visitor, context);
		if (visitor->end_part)
			visitor->end_part(context, part);
		if (session->parts->len > 1)
			part_unload(session, part);
		bytes += part->chunks.size;
	}
}
