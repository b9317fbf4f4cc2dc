// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/ratios.h"

#include <glib.h>

const struct ratio ratios[NR_RATIOS] = {
	{ "instructions", "cycles", 1, "ipc", "IPC", "", "insn per cycle" },
	{ "branch-misses", "branches", 100, "branch_miss_percent", "Branch miss", "%",
	  "of all branches" },
	{ "cache-misses", "cache-references", 100, "cache_miss_percent", "Cache miss", "%",
	  "of all cache refs" },
	{ "cache-misses", "instructions", 1000, "cache_mpki", "MPKI", "", "per 1,000 insn" },
};

static bool find_kind(const char *const *kinds, size_t count, const char *kind, size_t *index_ret)
{
	for (*index_ret = 0; *index_ret < count; ++*index_ret)
		if (!g_strcmp0(kinds[*index_ret], kind))
			return true;
	return false;
}

size_t find_ratios(const char *const *kinds, size_t count, struct ratio_use uses[NR_RATIOS])
{
	size_t found = 0;

	for (const struct ratio *ratio = ratios; ratio < ratios + NR_RATIOS; ratio++) {
		uses[found].ratio = ratio;
		found += find_kind(kinds, count, ratio->top, &uses[found].top) &&
			 find_kind(kinds, count, ratio->bottom, &uses[found].bottom);
	}
	return found;
}
