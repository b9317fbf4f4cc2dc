/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What -e says, in any of the forms that perf, OProfile and libpfm4 use. */
#ifndef XENOPROF_EVENTS_SPEC_H
#define XENOPROF_EVENTS_SPEC_H

#include "events/generic.h"

struct event_spec {
	char *text; /* As it was typed. */
	char *name; /* Unique in its list. */
	const char *kind; /* Its generic name, if it is a generic event that counts in all modes. */
	bool is_clock; /* The event is time, and needs no counter. */
	bool is_supported;
	uint64_t config;
	uint64_t period; /* 0 if none was given. */
	unsigned int excluded_modes;
};

/*
 * Returns an array of struct event_spec.  Each of @lists may name several events, with commas.  A
 * known event that @pmu cannot count is not an error here.
 */
GArray *parse_events(char *const *lists, const struct xenoprof2_pmu *pmu, GError **error);

static inline struct event_spec *event_at(const GArray *events, size_t i)
{
	return &g_array_index(events, struct event_spec, i);
}

/* @what names the event or the option, for the message. */
bool check_period(const char *what, uint64_t period, GError **error);

#endif
