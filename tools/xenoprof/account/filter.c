// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/filter.h"

void filter_clear(struct filter *filter)
{
	g_strfreev(filter->domains);
	g_strfreev(filter->events);
	g_strfreev(filter->processes);
	g_clear_pointer(&filter->pids, g_array_unref);
	g_strfreev(filter->images);
	g_strfreev(filter->symbols);
	g_strfreev(filter->excluded_symbols);
}

unsigned int filter_details(const struct filter *filter)
{
	return (filter->pids ? DETAIL_PID : 0) | (filter->processes ? DETAIL_PROCESS : 0);
}

static bool passes_process(const struct filter *filter, const struct bucket_key *key)
{
	bool has_pid = !filter->pids;

	for (size_t i = 0; !has_pid && i < filter->pids->len; i++)
		has_pid = g_array_index(filter->pids, uint32_t, i) == key->pid;
	return has_pid && (!filter->processes ||
			   (key->process &&
			    g_strv_contains((const char *const *)filter->processes, key->process)));
}

/* Not fnmatch(), for which "[kernel]" is one letter. */
static bool matches(char *const *patterns, const char *name)
{
	for (; patterns && *patterns; patterns++)
		if (g_pattern_match_simple(*patterns, name))
			return true;
	return false;
}

bool filter_passes(const struct filter *filter, struct names *names, const struct bucket_key *key,
		   struct location location)
{
	const char *name;

	if ((filter->modes && !(filter->modes & 1 << key->mode)) || !passes_process(filter, key) ||
	    (filter->images && !matches(filter->images, image_name(location, key->mode))))
		return false;
	if (!filter->symbols && !filter->excluded_symbols)
		return true;
	name = frame_name(names, location, key->mode);
	return (!filter->symbols || matches(filter->symbols, name)) &&
	       !matches(filter->excluded_symbols, name);
}
