// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/source.h"

#define PROOF_TIMEOUT_US G_USEC_PER_SEC
#define PROOF_INTERVAL_US 2000

/* Best first. */
static const struct source sources[] = {
	{ XENOPROF2_SOURCE_HPET, "nmi-timer", "hpet" },
	{ XENOPROF2_SOURCE_PIT, "nmi-timer", "pit" },
	{ XENOPROF2_SOURCE_TIMER, "timer", NULL },
};

static bool is_wanted(const struct source *source, const char *wanted)
{
	return !g_ascii_strcasecmp(wanted, "auto") || !g_ascii_strcasecmp(wanted, source->name) ||
	       (source->device && !g_ascii_strcasecmp(wanted, source->device));
}

bool check_source_name(const char *wanted, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
		if (is_wanted(&sources[i], wanted))
			return true;
	return fail_usage(error, "no source \"%s\"; choose auto, nmi-timer, hpet, pit or timer",
			  wanted);
}

/* Every source takes its first sample at once, whatever the rate. */
static bool ticks_on_all_cpus(struct host *host)
{
	int64_t deadline = g_get_monotonic_time() + PROOF_TIMEOUT_US;
	struct xenoprof2_info info;

	for (;; g_usleep(PROOF_INTERVAL_US)) {
		bool is_last_look = g_get_monotonic_time() > deadline;

		if (profiler_get_info(host, &info, NULL) && info.ticking_cpus == info.online_cpus)
			return true;
		if (is_last_look)
			return false;
	}
}

const struct source *start_source(struct host *host, const char *wanted, uint32_t rate,
				  GPtrArray *warnings, GError **error)
{
	const char *reason = "this host has no such timer free";

	for (const struct source *source = sources; source < sources + G_N_ELEMENTS(sources);
	     source++) {
		const struct xenoprof2_start settings = { .source = source->id, .rate = rate };

		if (!is_wanted(source, wanted) || profiler_start(host, &settings))
			continue;
		if (ticks_on_all_cpus(host))
			return source;

		profiler_stop(host);
		reason = "it starts, but does not interrupt every CPU";
		g_ptr_array_add(warnings, g_strdup_printf("the source %s looks dead: %s",
							  source->device ?: source->name, reason));
	}
	return fail_null(error, "cannot sample from %s: %s; try --source auto", wanted, reason);
}
