// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_events.h"

/* perf's generic name for what the event counts, or NULL. */
static const char *generic_name(const struct perf_attr *attr)
{
	static const char *const hardware[] = { "cycles",
						"instructions",
						"cache-references",
						"cache-misses",
						"branches",
						"branch-misses",
						"bus-cycles",
						"stalled-cycles-frontend",
						"stalled-cycles-backend",
						"ref-cycles" };
	static const char *const software[] = { "cpu-clock",	   "task-clock",
						"page-faults",	   "context-switches",
						"cpu-migrations",  "minor-faults",
						"major-faults",	   "alignment-faults",
						"emulation-faults" };
	/* On a hybrid CPU, the upper half tells the kind of core. */
	uint32_t config = attr->config;

	if (attr->type == PERF_TYPE_HARDWARE && config < G_N_ELEMENTS(hardware))
		return hardware[config];
	if (attr->type == PERF_TYPE_SOFTWARE && config < G_N_ELEMENTS(software))
		return software[config];
	return NULL;
}

/* Events are chosen by name, so one that was given twice gets a number. */
static char *unique_name(const struct event *events, uint32_t count, const struct perf_attr *attr)
{
	g_autofree char *name =
		g_strdup(attr->name ?: generic_name(attr)) ?:
			g_strdup_printf("type%" PRIu32 "-0x%" PRIx64, attr->type, attr->config);

	for (uint32_t i = 0; i < count; i++)
		if (!strcmp(events[i].name, name))
			return g_strdup_printf("%s#%" PRIu32, name, count + 1);
	return g_steal_pointer(&name);
}

/*
 * The rate turns the samples of the first clock or cycles event into CPU time.  It is unknown if
 * several events share that work, as on a hybrid CPU, or as "cycles:u,cycles:k" do.
 */
static uint64_t find_rate(const struct perf_file *file, const struct event *events)
{
	const struct perf_attr *timer = NULL;

	for (size_t i = 0; i < file->attrs->len; i++) {
		const struct perf_attr *attr = perf_attr_at(file, i);
		const struct event *event = attr->event == NO_EVENT ? NULL : &events[attr->event];
		const char *kind = event ? event->kind ?: event->name : "";

		if (timer && attr->type == timer->type && generic_name(attr) &&
		    generic_name(attr) == generic_name(timer))
			return 0;
		if (!timer && (g_str_has_suffix(kind, "clock") || g_str_has_suffix(kind, "cycles")))
			timer = attr;
	}
	if (timer && timer->period && timer->type == PERF_TYPE_SOFTWARE)
		return MAX(NS_PER_SECOND / timer->period, 1);
	return timer ? MIN(timer->frequency, UINT32_MAX) : 0;
}

bool import_perf_events(struct perf_file *file, struct builder *builder, GError **error)
{
	struct session_info *info = &builder->info;
	uint32_t count = 0;

	for (size_t i = 0; i < file->attrs->len; i++) {
		struct perf_attr *attr = perf_attr_at(file, i);

		attr->event = NO_EVENT;
		if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY)
			continue;
		if (count == MAX_EVENTS)
			return fail(error, "it has more than %d events; record fewer", MAX_EVENTS);
		builder->events[count] = (struct event){ unique_name(builder->events, count, attr),
							 g_strdup(generic_name(attr)),
							 MIN(attr->period, MAX_COUNT) };
		attr->event = count++;
		if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
			info->stack_depth =
				MAX(info->stack_depth, MIN(attr->max_stack, MAX_STACK_DEPTH + 1));
	}
	info->rate = find_rate(file, builder->events);
	return true;
}
