// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/events.h"

/* With fewer samples of either event, a ratio can be off by half. */
#define MIN_RATIO_SAMPLES 20

const char *event_name(const struct session *session, uint32_t event)
{
	return session->events[event].name ?: "unknown";
}

bool is_clock_event(const struct session *session, uint32_t event)
{
	const char *kind = session->events[event].kind ?: session->events[event].name;

	return kind ? g_str_has_suffix(kind, "clock") : !source_can(&session->info, COUNTS_EVENTS);
}

bool find_time_event(const struct session *session, uint32_t *event_ret)
{
	for (*event_ret = 0; *event_ret < MAX_EVENTS; ++*event_ret) {
		const struct event *event = &session->events[*event_ret];

		if (event->name && (is_clock_event(session, *event_ret) ||
				    g_str_has_suffix(event->kind ?: event->name, "cycles")))
			return true;
	}
	*event_ret = 0;
	return !session->events[0].name;
}

static void add_column(struct event_columns *columns, uint32_t event, struct amount total)
{
	if (columns->column_of[event] >= 0)
		return;
	columns->column_of[event] = columns->count;
	columns->totals[columns->count] = total;
	columns->events[columns->count++] = event;
}

static bool is_named(const struct session *session, uint32_t event, const char *name)
{
	return !g_ascii_strcasecmp(name, event_name(session, event)) ||
	       (session->events[event].kind &&
		!g_ascii_strcasecmp(name, session->events[event].kind));
}

/* If @name is NULL, adds all events. */
static bool add_columns(struct event_columns *columns, const struct session *session,
			const struct amount *totals, const char *name, uint64_t excluded,
			GError **error)
{
	g_autoptr(GString) known = g_string_new(NULL);
	bool found = !name;

	for (uint32_t event = 0; event < MAX_EVENTS; event++) {
		if ((!session->events[event].name && !totals[event].samples) ||
		    excluded >> event & 1)
			continue;
		g_string_append_printf(known, "%s%s", known->len ? ", " : "",
				       event_name(session, event));
		if (!name || is_named(session, event, name)) {
			add_column(columns, event, totals[event]);
			found = true;
		}
	}
	return found || fail(error, "no event \"%s\" in the session; choose from: %s", name,
			     known->len ? known->str : "(none)");
}

bool choose_events(struct event_columns *columns, const struct session *session,
		   const struct amount *totals, char *const *names, uint64_t excluded,
		   GError **error)
{
	const char *kinds[MAX_EVENTS];

	memset(columns->column_of, -1, sizeof(columns->column_of));
	if (!names)
		add_columns(columns, session, totals, NULL, excluded, NULL);
	for (; names && *names; names++)
		if (!add_columns(columns, session, totals, *names, excluded, error))
			return false;
	if (!columns->count)
		add_column(columns, 0, totals[0]);

	for (size_t i = 0; i < columns->count; i++)
		kinds[i] = session->events[columns->events[i]].kind;
	columns->nr_ratios = find_ratios(kinds, columns->count, columns->ratios);
	return true;
}

double column_percent(const struct event_columns *columns, const struct amount *amounts,
		      size_t column)
{
	return amounts ? amount_percent(amounts[column], columns->totals[column]) : 0;
}

double column_ratio(const struct ratio_use *use, const struct amount *amounts)
{
	if (!amounts ||
	    MIN(amounts[use->top].samples, amounts[use->bottom].samples) < MIN_RATIO_SAMPLES)
		return -1;
	return use->ratio->scale * amounts[use->top].weight / amounts[use->bottom].weight;
}
