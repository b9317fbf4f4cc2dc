// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/survey.h"

#include "recorder/demand.h"
#include "util/text.h"

static void add_sources(json_t *sources, struct backend *backend)
{
	for (const struct source *source = backend->ops->sources; source->name; source++)
		json_array_append_new(sources, json_pack("[s s? i i]", source->name,
							 backend->ops->has_source(backend, source) ?
								 NULL :
								 source->absence,
							 source->capabilities, source->traits));
}

json_t *survey_host(struct backend *const *backends, bool tries_counters, GError **error)
{
	struct backend *best = find_best_backend(backends, NULL, error);
	struct backend *counting = find_counting_backend(backends);
	struct xenoprof2_pmu pmu = { .state = XENOPROF2_PMU_ABSENT };
	g_autofree char *encoded = NULL;
	g_autoptr(GError) lack = NULL;
	json_t *sources;

	if (!best)
		return NULL;
	if (best != *backends)
		(*backends)->ops->probe(*backends, &lack);
	if (counting && (counting == best || tries_counters))
		counting->ops->get_pmu(counting, &pmu);

	sources = json_array();
	if (counting && counting != best && tries_counters)
		add_sources(sources, counting);
	add_sources(sources, best);
	encoded = g_base64_encode((const uint8_t *)&pmu, sizeof(pmu));
	return json_pack("{ss? sb sb ss so}", "lack", lack ? lack->message : NULL, "meter",
			 best->ops->has_meter, "agents", best->ops->has_agents, "pmu", encoded,
			 "sources", sources);
}

struct survey *survey_from_json(json_t *json)
{
	struct survey *survey = g_new0(struct survey, 1);
	const json_t *sources = json_object_get(json, "sources");
	g_autofree uint8_t *pmu = NULL;
	size_t size;

	survey->json = json;
	survey->lack = json_string_value(json_object_get(json, "lack"));
	survey->has_meter = json_is_true(json_object_get(json, "meter"));
	survey->has_agents = json_is_true(json_object_get(json, "agents"));
	pmu = g_base64_decode(json_string_value(json_object_get(json, "pmu")) ?: "", &size);
	memcpy(&survey->pmu, pmu, MIN(size, sizeof(survey->pmu)));

	survey->sources = g_array_new(false, true, sizeof(struct surveyed_source));
	g_array_set_size(survey->sources, json_array_size(sources));
	for (size_t i = 0; i < survey->sources->len; i++) {
		struct surveyed_source *source =
			&g_array_index(survey->sources, struct surveyed_source, i);
		const json_t *fields = json_array_get(sources, i);

		*source = (struct surveyed_source){ json_string_value(json_array_get(fields, 0)),
						    json_string_value(json_array_get(fields, 1)),
						    json_integer_value(json_array_get(fields, 2)),
						    json_integer_value(json_array_get(fields, 3)) };
		if (source->capabilities >> COUNTS_EVENTS & 1)
			survey->counters = source;
	}
	return survey;
}

void survey_destroy(struct survey *survey)
{
	g_array_unref(survey->sources);
	json_decref(survey->json);
	g_free(survey);
}
