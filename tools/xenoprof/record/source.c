// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/source.h"
#include <errno.h>
#include <inttypes.h>

#define PROOF_TIMEOUT_US G_USEC_PER_SEC
#define PROOF_INTERVAL_US 2000

/* A timer that works gives these in a thirtieth of the timeout. */
#define PROOF_TICKS(rate) (MIN(rate, DEFAULT_RATE) / 30)

/* A first guess at a period must be low: one that is too high gives no sample to correct it. */
#define RARE_EVENT_CYCLES 64

/* The classic profiler has no throttle, so a short period could stop the host. */
#define CLASSIC_MIN_PERIOD 100000
#define CLASSIC_MAX_PERIOD INT32_MAX

/* Best first. */
static const struct timer {
	uint32_t id;
	const char *name, *absence;
} timers[] = {
	{ XENOPROF2_SOURCE_NMI_TIMER, "nmi-timer", "it needs two CPUs online" },
	{ XENOPROF2_SOURCE_TIMER, "timer", "this Xen lacks it" },
	{ SOURCE_POLL, "poll", "this Xen lacks it" },
};

/* Of those that have stopped working, so that no later session of this process takes them. */
static GHashTable *failed_names;

static bool has_failed(const char *name)
{
	return failed_names && g_hash_table_contains(failed_names, name);
}

static bool is_wanted(const char *name, const char *wanted)
{
	return !g_ascii_strcasecmp(wanted, "auto") || !g_ascii_strcasecmp(wanted, name);
}

static bool allows_timers(const char *wanted)
{
	for (size_t i = 0; i < G_N_ELEMENTS(timers); i++)
		if (is_wanted(timers[i].name, wanted))
			return true;
	return false;
}

bool check_source_name(const char *wanted, GError **error)
{
	return is_wanted("counters", wanted) || is_wanted("classic", wanted) ||
	       allows_timers(wanted) ||
	       fail_usage(
		       error,
		       "no source \"%s\"; choose auto, counters, nmi-timer, timer, classic or poll",
		       wanted);
}

bool source_choose_xen(struct host *host, const struct source_options *options, GError **error)
{
	g_autoptr(GError) reason = NULL;
	struct xenoprof2_info info;
	bool is_ours = profiler_get_info(host, &info, &reason);

	if (is_ours && !g_ascii_strcasecmp(options->wanted, "classic"))
		return fail(
			error,
			"this Xen has our profiler in the place of the classic one; leave --source out");
	if (is_ours && g_ascii_strcasecmp(options->wanted, "poll"))
		return true;
	if (g_ascii_strcasecmp(options->wanted, "poll") && profiler_is_forbidden(host))
		return fail(error, "%s", reason->message);
	if (!is_wanted("poll", options->wanted) && !is_wanted("classic", options->wanted))
		return fail(error, "%s, or leave --source out", reason->message);
	profiler_use_stock(host);
	return true;
}

static bool allows_counters(const struct source *source)
{
	return is_wanted(source->is_stock ? "classic" : "counters", source->options->wanted);
}

static bool uses_counters(const struct source *source)
{
	return !event_at(source->events, 0)->is_clock;
}

static const char *default_event(struct source *source)
{
	const struct source_options *options = source->options;
	g_autoptr(GError) reason = NULL;

	if (!allows_timers(options->wanted) || options->period)
		return "cycles";
	if (!allows_counters(source) || has_failed("counters"))
		return CLOCK_EVENT;
	if (pmu_check(&source->pmu, true, &reason) && pmu_check_private(&source->pmu, &reason) &&
	    generic_config(find_generic_event("cycles"), &source->pmu))
		return "cycles";

	if (reason && source->pmu.state != XENOPROF2_PMU_ABSENT && !source->is_stock)
		g_ptr_array_add(source->warnings,
				g_strdup_printf("falling back to a timer, as %s", reason->message));
	return CLOCK_EVENT;
}

static bool check_event(struct source *source, struct event_spec *event, GError **error)
{
	const struct source_options *options = source->options;

	if (event->is_clock)
		return (source->events->len == 1 && allows_timers(options->wanted) &&
			!options->period) ||
		       fail_usage(
			       error, CLOCK_EVENT
			       " is sampled by a timer, and not beside counters; use cycles instead");
	if (!allows_counters(source))
		return fail_usage(error, "--source %s cannot sample %s; leave --source out",
				  options->wanted, event->name);
	if (source->is_stock && source->pmu.state != XENOPROF2_PMU_USABLE)
		return fail(
			error,
			"cannot sample %s: this Xen was built without the profiler, and its classic one cannot %s; boot the one that \"make xen\" builds, or use --source poll",
			event->name, options->has_stacks ? "take stacks safely" : "use this CPU");
	if (!pmu_check(&source->pmu, true, error)) {
		g_prefix_error(error, "cannot sample %s: ", event->name);
		return false;
	}
	if (!event->is_supported)
		return fail(error, "this CPU cannot count %s; see \"xenoprof list\"", event->name);

	if (source->pmu.flags & XENOPROF2_PMU_HYBRID && !generic_name(event->config, &source->pmu))
		g_ptr_array_add(
			source->warnings,
			g_strdup_printf(
				"this CPU has several kinds of core, and %s may mean something else on each; see \"report --by cpu\"",
				event->name));
	event->period = event->period ?: options->period;
	return !source->is_stock || !event->period ||
	       (event->period >= CLASSIC_MIN_PERIOD && event->period <= CLASSIC_MAX_PERIOD) ||
	       fail_usage(error,
			  "the classic profiler cannot bear a period of %" PRIu64
			  "; give one from %d to %d",
			  event->period, CLASSIC_MIN_PERIOD, CLASSIC_MAX_PERIOD);
}

struct source *source_create(struct host *host, const struct source_options *options,
			     GError **error)
{
	g_autoptr(Source) source = g_new0(struct source, 1);
	g_autoptr(GError) exposure = NULL;

	source->options = options;
	source->warnings = g_ptr_array_new_with_free_func(g_free);
	source->pmu.state = XENOPROF2_PMU_ABSENT;

	/* Whoever asks for a timer may have reasons to keep us off the counters. */
	source->is_stock = profiler_is_stock(host);
	if (allows_counters(source) && !(source->is_stock && options->has_stacks))
		profiler_get_pmu(host, &source->pmu);

	source->events =
		parse_events(options->events ?: (char *[]){ (char *)default_event(source), NULL },
			     &source->pmu, error);
	if (!source->events)
		return NULL;
	for (size_t i = 0; i < source->events->len; i++)
		if (!check_event(source, event_at(source->events, i), error))
			return NULL;
	if (uses_counters(source) && !pmu_check_private(&source->pmu, &exposure))
		g_ptr_array_add(source->warnings, g_strdup(exposure->message));
	return g_steal_pointer(&source);
}

void source_destroy(struct source *source)
{
	if (!source)
		return;
	g_clear_pointer(&source->events, g_array_unref);
	g_ptr_array_unref(source->warnings);
	g_free(source->device);
	g_free(source);
}

uint32_t source_expected_rate(const struct source *source)
{
	uint64_t rate = 0;

	for (size_t i = 0; i < source->events->len; i++) {
		uint64_t period = event_at(source->events, i)->period;

		rate += period ? source->pmu.cpu_khz * 1000ULL / period + 1 : source->options->rate;
	}
	return MIN(rate, XENOPROF2_MAX_RATE);
}

static bool is_cycles(const struct source *source, const struct event_spec *spec)
{
	return !g_strcmp0(generic_name(spec->config, &source->pmu), "cycles");
}

static struct xenoprof2_event xen_event(const struct source *source, const struct event_spec *spec)
{
	struct xenoprof2_event event = { .config = spec->config,
					 .period = spec->period,
					 .excluded_modes = spec->excluded_modes };

	if (!event.period) {
		event.flags = XENOPROF2_EVENT_FOLLOW_RATE;
		event.period = source->pmu.cpu_khz * 1000ULL / source->options->rate;
		if (!is_cycles(source, spec))
			event.period /= RARE_EVENT_CYCLES;
		event.period = source->is_stock ?
				       CLAMP(event.period, CLASSIC_MIN_PERIOD, CLASSIC_MAX_PERIOD) :
				       MAX(event.period, XENOPROF2_MIN_PERIOD);
	}
	return event;
}

/* Xen has tried the counters out already, and a rare event would take too long to prove. */
static bool start_counters(struct source *source, struct host *host, GError **error)
{
	const struct xenoprof2_start settings = { .source = XENOPROF2_SOURCE_COUNTERS,
						  .rate = source->options->rate };
	struct xenoprof2_events events = { .nr_events = source->events->len };
	int result;

	for (size_t i = 0; i < events.nr_events; i++) {
		events.events[i] = xen_event(source, event_at(source->events, i));
		if (events.events[i].flags & XENOPROF2_EVENT_FOLLOW_RATE)
			source->rate = settings.rate;
	}
	source->name = source->is_stock ? "classic" : "counters";
	source->device = source->is_stock ? NULL : pmu_driver_name(&source->pmu);

	result = profiler_set_events(host, &events) ?: profiler_start(host, &settings);
	if (result)
		set_counters_error(error, &source->pmu, events.nr_events, result);
	return !result;
}

/* Every timer takes its first sample at once, whatever the rate. */
static bool ticks_on_all_cpus(struct host *host, uint64_t least_ticks)
{
	int64_t deadline = g_get_monotonic_time() + PROOF_TIMEOUT_US;
	struct xenoprof2_info info;

	for (;; g_usleep(PROOF_INTERVAL_US)) {
		bool is_last_look = g_get_monotonic_time() > deadline;

		if (profiler_get_info(host, &info, NULL) && info.ticking_cpus == info.online_cpus &&
		    info.ticks >= least_ticks)
			return true;
		if (is_last_look)
			return false;
	}
}

static bool start_timer(struct source *source, struct host *host, GError **error)
{
	const char *reason = "none is left that works", *wanted = source->options->wanted;
	struct xenoprof2_info before;

	source->rate = source->options->rate;
	for (const struct timer *timer = timers; timer < timers + G_N_ELEMENTS(timers); timer++) {
		const struct xenoprof2_start settings = { .source = timer->id,
							  .rate = source->rate };
		int result;

		if (!is_wanted(timer->name, wanted) || has_failed(timer->name))
			continue;
		if (!profiler_get_info(host, &before, error))
			return false;
		result = profiler_start(host, &settings);
		if (result == -ENOMEM)
			return fail(error, "Xen has no memory for the timer; free some");
		if (result) {
			reason = timer->absence;
			continue;
		}
		if (ticks_on_all_cpus(host, timer->id == SOURCE_POLL ?
						    0 :
						    before.ticks + PROOF_TICKS(source->rate))) {
			source->name = timer->name;
			return true;
		}

		profiler_stop(host);
		reason = "it starts, but misses a CPU or is far below its rate";
		g_ptr_array_add(source->warnings, g_strdup_printf("the source %s looks dead: %s",
								  timer->name, reason));
	}
	return fail(error,
		    "cannot sample from %s: %s; see \"xenoprof doctor\", or try --source auto",
		    wanted, reason);
}

bool source_start(struct source *source, struct host *host, GError **error)
{
	return uses_counters(source) ? start_counters(source, host, error) :
				       start_timer(source, host, error);
}

bool source_owes_rate(const struct source *source)
{
	for (size_t i = 0; i < source->events->len; i++) {
		const struct event_spec *event = event_at(source->events, i);

		if (event->is_clock || (!event->period && is_cycles(source, event)))
			return true;
	}
	return false;
}

bool source_give_way(const struct source *source, const struct xenoprof2_info *xen)
{
	const struct source_options *options = source->options;
	uint32_t later = 1 << XENOPROF2_SOURCE_TIMER;

	if (uses_counters(source))
		later = options->events || options->period ?
				0 :
				later | 1 << XENOPROF2_SOURCE_NMI_TIMER;
	if (source->is_stock || g_ascii_strcasecmp(options->wanted, "auto") ||
	    !strcmp(source->name, "timer") || !(xen->sources & later))
		return false;

	failed_names = failed_names ?: g_hash_table_new(g_str_hash, g_str_equal);
	g_hash_table_add(failed_names, (char *)source->name);
	return true;
}
