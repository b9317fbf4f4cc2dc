/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What this host can sample from, for "list", "doctor" and opcontrol. */
#ifndef XENOPROF_RECORDER_SURVEY_H
#define XENOPROF_RECORDER_SURVEY_H

#include <jansson.h>

#include "backend/backend.h"

/* Counters that are only on request need a trial run, which is made only with @tries_counters. */
json_t *survey_host(struct backend *const *backends, bool tries_counters, GError **error);

struct surveyed_source {
	const char *name;
	const char *absence; /* NULL if the host has it. */
	unsigned int capabilities, traits;
};

/* The strings are borrowed from the JSON. */
struct survey {
	json_t *json;
	const char *lack; /* Why the host lacks our profiler, with the remedy; or NULL. */
	bool has_meter, has_agents;
	GArray *sources; /* The best first. */
	const struct surveyed_source *counters; /* The source that counts events, or NULL. */
	struct xenoprof2_pmu pmu;
};

/* Takes ownership of @json. */
struct survey *survey_from_json(json_t *json);
void survey_destroy(struct survey *survey);
typedef struct survey Survey;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_destroy)

#endif
