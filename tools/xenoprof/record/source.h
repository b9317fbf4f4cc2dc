/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Choosing what drives the sampling: the best that Xen has, and that really works. */
#ifndef XENOPROF_RECORD_SOURCE_H
#define XENOPROF_RECORD_SOURCE_H

#include "events/spec.h"
#include "host/profiler.h"

#define DEFAULT_RATE 997

struct source_options {
	const char *wanted; /* "auto", or a source's name. */
	uint32_t rate;
	char **events; /* As given to -e, or NULL. */
	uint64_t period; /* For events that have none of their own, or 0. */
	bool has_stacks;
};

struct source {
	const struct source_options *options;
	bool is_stock; /* Our profiler is not in this Xen, or is not to be used. */
	struct xenoprof2_pmu pmu;
	GArray *events;
	GPtrArray *warnings; /* Of the sources that were passed over. */

	/* Once it has started. */
	const char *name;
	char *device; /* NULL if the name says it all. */
	uint32_t rate; /* 0 if periods alone drive it. */
};

bool check_source_name(const char *wanted, GError **error);

/* Before the profiler is claimed: settles whether to do without it. */
bool source_choose_xen(struct host *host, const struct source_options *options, GError **error);

/* Settles the events, or fails if this host cannot sample them. */
struct source *source_create(struct host *host, const struct source_options *options,
			     GError **error);
void source_destroy(struct source *source);
typedef struct source Source;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_destroy)

/* About how many samples a second a busy CPU will give. */
uint32_t source_expected_rate(const struct source *source);

bool source_start(struct source *source, struct host *host, GError **error);

/* Whether it must give a busy CPU its rate, which a rare event or a period of its own need not. */
bool source_owes_rate(const struct source *source);

/*
 * It has stopped working.  If the user left the choice to us, and Xen has another, this process
 * passes it over from now on.  Returns whether it does.
 */
bool source_give_way(const struct source *source, const struct xenoprof2_info *xen);

#endif
