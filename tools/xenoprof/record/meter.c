// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/meter.h"

#include <errno.h>

#include "record/claim.h"

#define USUAL_EVENTS \
	CLOCK_EVENT ",cycles,instructions,branches,branch-misses,cache-references,cache-misses"

#define NOT_COUNTED (-1)

struct gauge {
	struct mapped_buffer buffer; /* Its memory is NULL once the domain has gone. */
	struct domain *domain;
	bool had_last_row;
	uint64_t now[XENOPROF2_MAX_EVENTS], before[XENOPROF2_MAX_EVENTS];
};

struct meter {
	struct host *host;
	bool holds_xen;
	struct selection *selection;
	GArray *events;
	int slots[XENOPROF2_MAX_EVENTS]; /* Each event's index in Xen, or NOT_COUNTED. */
	char *warning;

	GArray *gauges;
	uint64_t next_id;
	uint64_t started_ns, read_ns;
	struct reading reading;
};

/* With @max or fewer of the events that need a counter. */
static int start_with(struct meter *meter, uint32_t max, uint32_t *used_ret)
{
	const struct xenoprof2_start settings = { .source = XENOPROF2_SOURCE_METER, .rate = 1 };
	struct xenoprof2_events events = {};

	for (size_t i = 0; i < meter->events->len; i++) {
		const struct event_spec *event = event_at(meter->events, i);
		struct stat_event *shown = &meter->reading.events[i];

		*shown = (struct stat_event){ event->name, event->kind, COUNTED };
		meter->slots[i] = NOT_COUNTED;

		/* No counter can tell a PV kernel from its user space: both run in ring 3. */
		if (!event->is_supported || event->excluded_modes) {
			shown->state = NOT_SUPPORTED;
		} else if (!event->is_clock && events.nr_events == max) {
			shown->state = NO_COUNTER_LEFT;
		} else if (!event->is_clock) {
			meter->slots[i] = events.nr_events;
			events.events[events.nr_events++].config = event->config;
		}
	}
	meter->reading.nr_events = meter->events->len;
	*used_ret = events.nr_events;
	return profiler_set_events(meter->host, &events) ?: profiler_start(meter->host, &settings);
}

static void explain_gaps(struct meter *meter, const struct xenoprof2_pmu *pmu)
{
	g_autoptr(GError) reason = NULL;

	pmu_check(pmu, false, &reason);
	for (size_t i = 0; i < meter->events->len && !meter->warning; i++) {
		const struct event_spec *event = event_at(meter->events, i);

		if (reason && !event->is_clock)
			meter->warning = g_strdup(reason->message);
		else if (event->excluded_modes)
			meter->warning = g_strdup(
				"counts cannot be split by mode; sample such events with \"xenoprof record\"");
		else if (!event->is_clock && !pmu_check_private(pmu, &reason))
			meter->warning = g_strdup(reason->message);
	}
}

static bool start_counting(struct meter *meter, char *const *lists, GError **error)
{
	struct xenoprof2_info info;
	struct xenoprof2_pmu pmu;
	uint32_t used = XENOPROF2_MAX_EVENTS + 1;
	int result;

	profiler_get_pmu(meter->host, &pmu);
	meter->events = parse_events(lists ?: (char *[]){ USUAL_EVENTS, NULL }, &pmu, error);
	if (!meter->events || !open_all_buffers(meter->host, NULL, 0, error) ||
	    !meter_follow_domains(meter, error))
		return false;
	explain_gaps(meter, &pmu);

	do
		result = start_with(meter, used - 1, &used);
	while (result == -ENOSPC && !lists && used);
	if (result) {
		set_counters_error(error, &pmu, used, result);
		return false;
	}

	if (!profiler_get_info(meter->host, &info, error))
		return false;
	meter->started_ns = meter->read_ns = info.now;
	return true;
}

struct meter *meter_start(char *const *events, char *const *domains, GError **error)
{
	g_autoptr(Meter) meter = g_new0(struct meter, 1);
	g_autoptr(GPtrArray) alive = NULL;

	meter->gauges = g_array_new(false, true, sizeof(struct gauge));
	meter->reading.domains = g_array_new(false, true, sizeof(struct stat_row));
	meter->host = host_open(error);
	if (!meter->host || !(meter->holds_xen = claim_profiler(meter->host, error)) ||
	    !(alive = host_list_domains(meter->host, error)) ||
	    !(meter->selection = selection_create(alive, domains, NULL, NULL, NULL, error)) ||
	    !start_counting(meter, events, error))
		return NULL;
	return g_steal_pointer(&meter);
}

static struct gauge *gauge_at(const struct meter *meter, size_t i)
{
	return &g_array_index(meter->gauges, struct gauge, i);
}

void meter_destroy(struct meter *meter)
{
	if (!meter)
		return;
	for (size_t i = 0; i < meter->gauges->len; i++) {
		profiler_unmap_buffer(meter->host, &gauge_at(meter, i)->buffer);
		domain_destroy(gauge_at(meter, i)->domain);
	}
	if (meter->holds_xen)
		profiler_close(meter->host);
	g_clear_pointer(&meter->host, host_close);
	selection_destroy(meter->selection);
	g_clear_pointer(&meter->events, g_array_unref);
	g_array_unref(meter->gauges);
	g_array_unref(meter->reading.domains);
	g_free(meter->warning);
	g_free(meter);
}

const char *meter_warning(const struct meter *meter)
{
	return meter->warning;
}

static void read_gauge(const struct meter *meter, struct gauge *gauge)
{
	if (!gauge->buffer.memory)
		return;
	memset(gauge->now, 0, sizeof(gauge->now));
	for (uint32_t n = 0; n < gauge->buffer.layout.nr_rings; n++) {
		const struct xenoprof2_ring *ring = buffer_ring(&gauge->buffer, n);

		for (size_t i = 0; i < meter->events->len; i++) {
			if (event_at(meter->events, i)->is_clock)
				gauge->now[i] += read_shared(ring->awake_ns);
			else if (meter->slots[i] != NOT_COUNTED)
				gauge->now[i] += read_shared(ring->counts[meter->slots[i]]);
		}
	}
}

bool meter_follow_domains(struct meter *meter, GError **error)
{
	for (;;) {
		struct gauge gauge = {};

		if (!map_next_buffer(meter->host, &meter->next_id, &gauge.buffer, error))
			return false;
		if (!gauge.buffer.memory)
			break;
		gauge.domain = domain_of_buffer(meter->host, &gauge.buffer, 0);
		g_array_append_val(meter->gauges, gauge);
	}

	for (size_t i = 0; i < meter->gauges->len; i++) {
		struct gauge *gauge = gauge_at(meter, i);

		if (gauge->buffer.memory && buffer_is_closed(&gauge->buffer)) {
			read_gauge(meter, gauge);
			profiler_unmap_buffer(meter->host, &gauge->buffer);
			profiler_release_buffer(meter->host, gauge->buffer.layout.id);
		}
	}
	return true;
}

static void add_row(struct meter *meter, struct gauge *gauge)
{
	struct stat_row row = { .domain = gauge->domain };
	bool is_there = gauge->buffer.memory && gauge->domain->domid != UNATTACHED_DOMID;

	read_gauge(meter, gauge);
	for (size_t i = 0; i < meter->events->len; i++) {
		row.counts[i] = gauge->now[i] - gauge->before[i];
		gauge->before[i] = gauge->now[i];
		meter->reading.total.counts[i] += row.counts[i];
		is_there |= row.counts[i] != 0;
	}
	gauge->had_last_row = !gauge->buffer.memory;
	if (is_there && selection_wants(meter->selection, gauge->domain))
		g_array_append_val(meter->reading.domains, row);
}

const struct reading *meter_read(struct meter *meter, GError **error)
{
	struct reading *reading = &meter->reading;
	struct xenoprof2_info info;

	for (size_t i = meter->gauges->len; i--;) {
		if (gauge_at(meter, i)->had_last_row) {
			domain_destroy(gauge_at(meter, i)->domain);
			g_array_remove_index(meter->gauges, i);
		}
	}
	profiler_read_meters(meter->host);
	if (!profiler_get_info(meter->host, &info, error) || !meter_follow_domains(meter, error))
		return NULL;
	if (info.source != XENOPROF2_SOURCE_METER && !meter->warning)
		meter->warning = g_strdup(
			"the counters stopped as a CPU came or went, so counts may be short; start again");

	reading->time_ns = info.now - meter->started_ns;
	reading->elapsed_ns = info.now - meter->read_ns;
	meter->read_ns = info.now;
	reading->total = (struct stat_row){};
	g_array_set_size(reading->domains, 0);
	for (size_t i = 0; i < meter->gauges->len; i++)
		add_row(meter, gauge_at(meter, i));
	return reading;
}
