// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/filter.h"

void filter_clear(struct filter *filter)
{
	g_strfreev(filter->domains);
	g_strfreev(filter->events);
	g_strfreev(filter->served);
	g_strfreev(filter->waiters);
	g_strfreev(filter->processes);
	g_clear_pointer(&filter->cpus, g_array_unref);
	g_clear_pointer(&filter->pids, g_array_unref);
	g_clear_pointer(&filter->tids, g_array_unref);
	g_strfreev(filter->images);
	g_strfreev(filter->symbols);
	g_strfreev(filter->excluded_symbols);
	g_strfreev(filter->excluded_processes);
	g_strfreev(filter->in_stack);
	g_strfreev(filter->not_in_stack);
}

unsigned int filter_details(const struct filter *filter)
{
	return (filter->cpus ? DETAIL_CPU : 0) | (filter->pids ? DETAIL_PID : 0) |
	       (filter->tids ? DETAIL_THREAD : 0) | (filter->waiters ? DETAIL_WAITER : 0) |
	       (filter->processes || filter->excluded_processes ? DETAIL_PROCESS : 0);
}

bool takes_whole_domains(const struct filter *filter)
{
	return !filter_details(filter) && !filter->served && !filter->modes && !filter->images &&
	       !filter->symbols && !filter->excluded_symbols && !filter->in_stack &&
	       !filter->not_in_stack && !filter->predicate;
}

/* fnmatch() would take "[kernel]" for a character class. */
bool matches_any(char *const *patterns, const char *name)
{
	for (; name && patterns && *patterns; patterns++)
		if (g_pattern_match_simple(*patterns, name))
			return true;
	return false;
}

static bool has_id(const GArray *ids, uint32_t id)
{
	for (size_t i = 0; ids && i < ids->len; i++)
		if (g_array_index(ids, uint32_t, i) == id)
			return true;
	return !ids;
}

static bool passes_origin(const struct filter *filter, const struct origin *origin)
{
	return origin->passes_stack_filter &&
	       (!filter->modes || filter->modes & 1 << origin->mode) &&
	       has_id(filter->cpus, origin->cpu) && has_id(filter->pids, origin->pid) &&
	       has_id(filter->tids, origin->tid) &&
	       (!filter->processes || matches_any(filter->processes, origin->process)) &&
	       !matches_any(filter->excluded_processes, origin->process);
}

bool filter_passes(const struct filter *filter, struct names *names, const struct origin *origin,
		   struct location location)
{
	const char *name;

	if (!passes_origin(filter, origin) ||
	    (filter->predicate &&
	     !filter->predicate(filter->predicate_context, names, origin, location)) ||
	    (filter->images &&
	     !matches_any(filter->images, image_name(names, location, origin->mode))))
		return false;
	if (!filter->symbols && !filter->excluded_symbols)
		return true;
	name = frame_name(names, location, origin->mode);
	return (!filter->symbols || matches_any(filter->symbols, name)) &&
	       !matches_any(filter->excluded_symbols, name);
}
