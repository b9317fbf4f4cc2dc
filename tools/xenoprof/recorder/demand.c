// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/demand.h"

/* A first guess at a period must be low: one that is too high gives no sample to correct it. */
#define RARE_EVENT_CYCLES 64

#define KERNEL_STACK_BYTES 16384

#define USUAL_COUNTED_EVENTS \
	CLOCK_EVENT ",cycles,instructions,branches,branch-misses,cache-references,cache-misses"

#define warn(demand, ...) g_ptr_array_add((demand)->warnings, g_strdup_printf(__VA_ARGS__))

/* The state while a demand is being resolved. */
struct choice {
	const struct request *request;
	const struct source_candidates *candidates;
	struct demand *demand;
	const struct source *named; /* NULL for "auto". */
	struct backend *backend; /* The named source's, or else the best. */
	struct backend *counting; /* The backend whose counters could be used, or NULL. */
};

struct backend *find_best_backend(struct backend *const *backends, GPtrArray *warnings,
				  GError **error)
{
	for (;; backends++) {
		g_autoptr(GError) reason = NULL;
		enum presence presence = (*backends)->ops->probe(*backends, &reason);

		/* "auto" never picks a backend that is only on request. */
		if (presence == BACKEND_IS_HERE &&
		    !((*backends)->ops->sources->traits & SOURCE_ON_REQUEST))
			return *backends;
		if (presence == BACKEND_IS_FORBIDDEN || !backends[1])
			return fail_null(error, "%s", reason->message);
		if (presence == BACKEND_IS_UNUSABLE && warnings)
			g_ptr_array_add(warnings,
					g_strconcat("falling back to a coarser source, as ",
						    reason->message, NULL));
	}
}

const struct source *counting_source(const struct backend *backend)
{
	for (const struct source *source = backend->ops->sources; source->name; source++)
		if (counts_events(source))
			return source;
	return NULL;
}

struct backend *find_counting_backend(struct backend *const *backends)
{
	for (; *backends; backends++)
		if (counting_source(*backends) &&
		    (*backends)->ops->probe(*backends, NULL) == BACKEND_IS_HERE)
			return *backends;
	return NULL;
}

/* Finds a source by @name, or if @name is NULL by the pointer @wanted. */
static const struct source *find_source(struct backend *const *backends, const char *name,
					const struct source *wanted, struct backend **backend_ret)
{
	for (; *backends; backends++) {
		for (const struct source *source = (*backends)->ops->sources; source->name;
		     source++) {
			if (name ? g_ascii_strcasecmp(source->name, name) : source != wanted)
				continue;
			*backend_ret = *backends;
			return source;
		}
	}
	return NULL;
}

static bool choose_backend(struct choice *choice, GError **error)
{
	struct backend *const *backends = choice->candidates->backends;

	choice->named = find_source(backends, choice->request->source, NULL, &choice->backend);
	if (!choice->named) {
		choice->counting = find_counting_backend(backends);
		return (choice->backend =
				find_best_backend(backends, choice->demand->warnings, error));
	}
	choice->counting = counts_events(choice->named) ? choice->backend : NULL;
	return choice->backend->ops->probe(choice->backend, error) == BACKEND_IS_HERE;
}

static bool has_failed(const struct choice *choice, const struct source *source)
{
	return g_hash_table_contains(choice->candidates->failed, source);
}

/* "auto" joins the source that runs, and else takes counters only if they do no harm. */
static bool prefers_cycles(struct choice *choice)
{
	const struct source *running = choice->candidates->running;
	const struct source *source = choice->counting ? counting_source(choice->counting) : NULL;
	struct xenoprof2_pmu *pmu = &choice->demand->pmu;
	g_autoptr(GError) reason = NULL;

	if (choice->named || choice->request->period)
		return !choice->named || counts_events(choice->named) || choice->request->period;
	if (!source || source->traits & SOURCE_ON_REQUEST || has_failed(choice, source))
		return false;
	if (running)
		return running == source;

	choice->counting->ops->get_pmu(choice->counting, pmu);
	if (pmu_check(pmu, true, &reason) && pmu_check_private(pmu, &reason) &&
	    generic_config(find_generic_event("cycles"), pmu))
		return true;
	if (reason && pmu->state != XENOPROF2_PMU_ABSENT)
		warn(choice->demand, "falling back to a timer, as %s", reason->message);
	return false;
}

/* A user who asks for a timer may want the counters left alone, so they are then not probed. */
static bool parse(struct choice *choice, GError **error)
{
	struct demand *demand = choice->demand;
	char *const *lists =
		choice->request->events ?:
			(char *[]){ prefers_cycles(choice) ? "cycles" : CLOCK_EVENT, NULL };
	g_autoptr(GArray) without_pmu = parse_events(lists, &demand->pmu, NULL);

	if (choice->counting && demand->pmu.state == XENOPROF2_PMU_ABSENT &&
	    !(without_pmu && event_at(without_pmu, 0)->is_clock))
		choice->counting->ops->get_pmu(choice->counting, &demand->pmu);
	return (demand->specs = parse_events(lists, &demand->pmu, error));
}

static bool fail_on_clock(GError **error)
{
	return fail_usage(
		error, CLOCK_EVENT
		" is sampled by a timer, and cannot be combined with counters or a period; use cycles instead");
}

static bool choose_timer(struct choice *choice, GError **error)
{
	const struct source *running = choice->candidates->running;
	const char *reason = "no working source is left";
	struct demand *demand = choice->demand;

	if (demand->specs->len > 1 || choice->request->period ||
	    (choice->named && counts_events(choice->named)))
		return fail_on_clock(error);
	if (running && !counts_events(running) && !choice->named && !has_failed(choice, running))
		return (demand->source = find_source(choice->candidates->backends, NULL, running,
						     &demand->backend));

	demand->backend = choice->backend;
	for (const struct source *source = choice->backend->ops->sources; source->name; source++) {
		if (choice->named ? source != choice->named :
				    counts_events(source) || has_failed(choice, source))
			continue;
		if (choice->backend->ops->has_source(choice->backend, source))
			return (demand->source = source);
		reason = source->absence;
	}
	return fail(error,
		    "cannot sample from %s: %s; see \"xenoprof doctor\", or try --source auto",
		    choice->request->source, reason);
}

static bool is_cycles(const struct demand *demand, const struct event_spec *spec)
{
	return !g_strcmp0(generic_name(spec->config, &demand->pmu), "cycles");
}

static bool add_sampled_event(struct choice *choice, struct event_spec *spec, GError **error)
{
	struct demand *demand = choice->demand;
	const struct source *source = demand->source;
	struct xenoprof2_event event = { .config = spec->config,
					 .period = spec->period =
						 spec->period ?: choice->request->period,
					 .excluded_modes = spec->excluded_modes };

	if (spec->is_clock)
		return fail_on_clock(error);
	if (!spec->is_supported)
		return fail(error, "this CPU cannot count %s; see \"xenoprof list\"", spec->name);
	if (demand->pmu.flags & XENOPROF2_PMU_HYBRID && !generic_name(spec->config, &demand->pmu))
		warn(demand,
		     "this CPU has several kinds of core, and %s may mean something else on each; see \"report --by cpu\"",
		     spec->name);

	if (!event.period) {
		event.flags = XENOPROF2_EVENT_FOLLOW_RATE;
		event.period = demand->pmu.cpu_khz * 1000ULL / demand->rate /
			       (is_cycles(demand, spec) ? 1 : RARE_EVENT_CYCLES);
		event.period = CLAMP(event.period, source->min_period, source->max_period);
	} else if (event.period < source->min_period || event.period > source->max_period) {
		return fail_usage(error,
				  "the source %s does not support a period of %" PRIu64
				  "; give one from %" PRIu64 " to %" PRIu64,
				  source->name, event.period, source->min_period,
				  source->max_period);
	}
	demand->events.events[demand->events.nr_events++] = event;
	return true;
}

static bool choose_counters(struct choice *choice, GError **error)
{
	struct demand *demand = choice->demand;
	const char *name = event_at(demand->specs, 0)->name;
	g_autoptr(GError) exposure = NULL;
	const struct source *source;

	if (!choice->counting)
		return fail_usage(error, "--source %s cannot sample %s; leave --source out",
				  choice->request->source, name);
	demand->backend = choice->counting;
	source = demand->source = counting_source(choice->counting);

	/* Only our own drivers can say why the counters are unusable. */
	if (!choice->counting->ops->has_agents && demand->pmu.state != XENOPROF2_PMU_USABLE)
		return fail(
			error,
			"cannot sample %s: %s; boot the Xen that \"make xen\" builds, or leave out the event and --source",
			name, source->absence);
	if (demand->stacks.is_on && !(source->traits & SOURCE_TAKES_STACKS))
		return fail(
			error,
			"the source %s cannot take stacks safely; boot the Xen that \"make xen\" builds, or leave out the event and --source",
			source->name);
	if (!pmu_check(&demand->pmu, true, error)) {
		g_prefix_error(error, "cannot sample %s: ", name);
		return false;
	}

	for (size_t i = 0; i < demand->specs->len; i++)
		if (!add_sampled_event(choice, event_at(demand->specs, i), error))
			return false;
	if (!pmu_check_private(&demand->pmu, &exposure))
		warn(demand, "%s", exposure->message);
	return true;
}

static bool choose_meter(struct choice *choice, GError **error)
{
	struct backend *const *backends = choice->candidates->backends;
	struct demand *demand = choice->demand;

	while (*backends && !(*backends)->ops->has_meter)
		backends++;
	if (!(demand->backend = *backends))
		return fail(
			error,
			"this Xen was built without the profiler, and a live patch cannot count for each domain; boot the one that \"make xen\" builds, or sample with \"xenoprof record\"");
	if (demand->backend->ops->probe(demand->backend, error) != BACKEND_IS_HERE)
		return false;
	demand->backend->ops->get_pmu(demand->backend, &demand->pmu);
	demand->specs =
		parse_events(choice->request->events ?: (char *[]){ USUAL_COUNTED_EVENTS, NULL },
			     &demand->pmu, error);

	/* No counter can tell a PV kernel from its user space: both run in ring 3. */
	for (size_t i = 0; demand->specs && i < demand->specs->len; i++) {
		const struct event_spec *spec = event_at(demand->specs, i);

		if (!spec->is_clock && spec->is_supported && !spec->excluded_modes)
			demand->events.events[demand->events.nr_events++].config = spec->config;
	}
	return demand->specs;
}

struct demand *demand_create(const struct request *request,
			     const struct source_candidates *candidates, GError **error)
{
	g_autoptr(Demand) demand = g_rc_box_new0(struct demand);
	struct choice choice = { request, candidates, .demand = demand };

	demand->rate = request->rate;
	demand->has_waits = !(request->flags & REQUEST_NO_WAITS);
	demand->has_wake_delays = request->flags & REQUEST_WAKE_DELAYS;
	demand->pmu.state = XENOPROF2_PMU_ABSENT;
	demand->warnings = g_ptr_array_new_with_free_func(g_free);
	if (request->stack_depth)
		demand->stacks = (struct xenoprof2_stacks){ true, KERNEL_STACK_BYTES,
							    request->stack_bytes, 0 };
	if (request->flags & REQUEST_ONLY_COUNTS)
		return choose_meter(&choice, error) ? g_steal_pointer(&demand) : NULL;

	if (!choose_backend(&choice, error) || !parse(&choice, error) ||
	    !(event_at(demand->specs, 0)->is_clock ? choose_timer : choose_counters)(&choice,
										     error))
		return NULL;
	demand->is_named = choice.named;
	demand->is_flexible = !choice.named && (!counts_events(demand->source) ||
						!(request->events || request->period));
	return g_steal_pointer(&demand);
}

struct demand *demand_ref(struct demand *demand)
{
	return g_rc_box_acquire(demand);
}

static void clear_demand(void *data)
{
	struct demand *demand = data;

	g_clear_pointer(&demand->specs, g_array_unref);
	g_ptr_array_unref(demand->warnings);
}

void demand_unref(struct demand *demand)
{
	if (demand)
		g_rc_box_release_full(demand, clear_demand);
}

uint32_t demand_rate(const struct demand *demand)
{
	for (size_t i = 0; demand->source && i < demand->specs->len; i++)
		if (!event_at(demand->specs, i)->period)
			return demand->rate;
	return 0;
}

bool demand_expects_rate(const struct demand *demand)
{
	for (size_t i = 0; demand->source && i < demand->specs->len; i++) {
		const struct event_spec *spec = event_at(demand->specs, i);

		if (spec->is_clock || (!spec->period && is_cycles(demand, spec)))
			return demand->source->traits & SOURCE_REPORTS_STARVATION;
	}
	return false;
}

char *demand_device(const struct demand *demand)
{
	/* Only our own drivers report a PMU version. */
	return demand->pmu.version && counts_events(demand->source) ?
		       pmu_driver_name(&demand->pmu) :
		       NULL;
}

char *demand_describe(const struct demand *demand)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < demand->specs->len; i++)
		g_string_append_printf(text, "%s%s", i ? ", " : "",
				       event_at(demand->specs, i)->name);
	if (demand->source)
		g_string_append_printf(text, " from the source %s", demand->source->name);
	return g_string_free(text, false);
}
