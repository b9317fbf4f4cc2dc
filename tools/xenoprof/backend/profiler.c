// SPDX-License-Identifier: GPL-2.0-or-later
#include "backend/profiler.h"

#include <errno.h>

#include "backend/buffers.h"
#include "backend/runstates.h"
#include "events/pmu.h"
#include "host/claim.h"
#include "host/profiler.h"

#define PROOF_TIMEOUT_US G_USEC_PER_SEC
#define PROOF_INTERVAL_US 2000

/* A working timer gives this many ticks in a thirtieth of the timeout. */
#define PROOF_TICKS(rate) (MIN(rate, 1000) / 30)

static const struct source sources[] = { COUNTERS_SOURCE(0, "this Xen lacks it"),
					 NMI_TIMER_SOURCE,
					 { "timer", XENOPROF2_SOURCE_TIMER, TIMER_CAPABILITIES,
					   TIMER_TRAITS, .absence = "this Xen lacks it" },
					 {} };

static struct profiler *profiler_of(struct backend *backend)
{
	return (struct profiler *)backend;
}

static enum presence probe(struct backend *backend, GError **error)
{
	struct xenoprof2_info info;

	return profiler_get_info(profiler_of(backend)->host, &info, error) ? BACKEND_IS_HERE :
									     BACKEND_IS_FORBIDDEN;
}

static bool has_source(struct backend *backend, const struct source *source)
{
	struct xenoprof2_info info;

	return profiler_get_info(profiler_of(backend)->host, &info, NULL) &&
	       info.sources & 1 << source->id;
}

static void get_pmu(struct backend *backend, struct xenoprof2_pmu *pmu)
{
	profiler_get_pmu(profiler_of(backend)->host, pmu);
}

static bool open_profiler(struct backend *backend, GError **error)
{
	struct profiler *profiler = profiler_of(backend);

	if (!host_claim(profiler->host, error))
		return false;
	profiler->ticks = 0;
	profiler->proven = NULL;
	profiler->buffers = buffers_create(profiler->host, error);
	if (profiler->buffers)
		profiler->runstates = runstates_create(profiler->host, false);
	else
		host_release(profiler->host);
	return profiler->buffers;
}

static void close_profiler(struct backend *backend)
{
	struct profiler *profiler = profiler_of(backend);

	g_clear_pointer(&profiler->runstates, runstates_destroy);
	g_clear_pointer(&profiler->buffers, buffers_destroy);
	host_release(profiler->host);
}

static bool make_room(struct backend *backend, const struct room *room, GError **error)
{
	return buffers_make_room(profiler_of(backend)->buffers, room, error);
}

static void stop(struct backend *backend)
{
	profiler_stop(profiler_of(backend)->host);
	profiler_of(backend)->is_running = false;
}

/* Every timer takes its first sample at once, whatever the rate. */
static bool ticks_on_all_cpus(struct host *host, uint64_t least_ticks)
{
	int64_t deadline = g_get_monotonic_time() + PROOF_TIMEOUT_US;
	struct xenoprof2_info info;

	for (;; g_usleep(PROOF_INTERVAL_US)) {
		bool is_last_try = g_get_monotonic_time() > deadline;

		if (profiler_get_info(host, &info, NULL) && info.ticking_cpus == info.online_cpus &&
		    info.ticks >= least_ticks)
			return true;
		if (is_last_try)
			return false;
	}
}

static int start_in_xen(struct host *host, const struct sampling *sampling)
{
	struct xenoprof2_start settings = { .source = XENOPROF2_SOURCE_METER, .rate = 1 };
	struct xenoprof2_events events = sampling->events;

	if (sampling->source) {
		settings.source = sampling->source->id;
		settings.rate = sampling->rate;
		if (sampling->has_meter && !counts_events(sampling->source))
			settings.flags = XENOPROF2_START_METER;
	}

	if (sampling->has_waits)
		settings.flags |= XENOPROF2_START_SCAN;

	/* A meter that has the counters to itself counts all events. */
	if (!nr_sampled(sampling))
		events.nr_counted = 0;
	return profiler_set_stacks(host, sampling->stacks) ?:
		       profiler_set_events(host, &events)  ?:
							     profiler_start(host, &settings);
}

static bool explain(struct host *host, const struct sampling *sampling, int result, GError **error)
{
	struct xenoprof2_pmu pmu;

	if (result == -ENOMEM)
		return fail(error, "Xen has no memory for the source; free some");
	if (result == -EINVAL && sampling->source && sampling->has_meter)
		return fail(
			error,
			"this Xen cannot count and sample at the same time; boot the one that \"make xen\" builds");
	if (!sampling->events.nr_events && !sampling->has_meter)
		return fail(error, "the source %s does not start: %s", sampling->source->name,
			    sampling->source->absence);
	profiler_get_pmu(host, &pmu);
	set_counters_error(error, &pmu, sampling->events.nr_events, result);
	return false;
}

static bool start(struct backend *backend, const struct sampling *sampling, GError **error)
{
	struct profiler *profiler = profiler_of(backend);
	const struct source *source = sampling->source;
	int64_t deadline;
	int result;

	if (!runstates_start(profiler->runstates, sampling, error))
		return false;
	deadline = g_get_monotonic_time() + PROOF_TIMEOUT_US;

	/* Xen refuses while a CPU comes or goes, and during a microcode load. */
	while ((result = start_in_xen(profiler->host, sampling)) == -EAGAIN &&
	       g_get_monotonic_time() < deadline)
		g_usleep(PROOF_INTERVAL_US);
	if (result)
		return explain(profiler->host, sampling, result, error);

	/* Xen has tested the counters already, and a rare event would take too long to test. */
	if (source && !counts_events(source) && source != profiler->proven) {
		if (!ticks_on_all_cpus(profiler->host,
				       profiler->ticks + PROOF_TICKS(sampling->rate))) {
			stop(backend);
			return fail(
				error,
				"the source %s does not work: it starts, but misses a CPU or is far below its rate",
				source->name);
		}
		profiler->proven = source;
	}
	profiler->sampling = *sampling;
	profiler->is_running = true;
	return true;
}

static bool drain(struct backend *backend, struct batch *batch, GError **error)
{
	struct profiler *profiler = profiler_of(backend);
	const struct sampling *sampling = &profiler->sampling;
	bool has_ticks = sampling->source && !counts_events(sampling->source);
	struct xenoprof2_info info;

	if (profiler->is_running && (!has_ticks || sampling->has_meter))
		profiler_read_meters(profiler->host);
	if (!profiler_get_info(profiler->host, &info, error))
		return false;

	/* Until the first start, Xen reports the ticks of its previous session. */
	if (info.state == XENOPROF2_STATE_CLOSED)
		info.ticks = 0;
	batch->until_ns = info.now;
	batch->ticks = has_ticks ? info.ticks - profiler->ticks : 0;
	batch->cpus = info.online_cpus;
	batch->starved_cpus = profiler->is_running ? info.starved_cpus : 0;
	batch->has_stopped = profiler->is_running && info.source == XENOPROF2_SOURCE_NONE;
	batch->xen_bytes = info.pages_used * XENOPROF2_PAGE_SIZE;
	profiler->ticks = info.ticks;
	runstates_read(profiler->runstates, batch);
	if (!buffers_drain(profiler->buffers, batch, sampling->events.nr_counted,
			   !profiler->is_running, error))
		return false;
	runstates_finish_batch(profiler->runstates, batch, profiler->is_running);
	return true;
}

static void acknowledge(struct backend *backend)
{
	host_acknowledge(profiler_of(backend)->host);
}

static int invite(struct backend *backend, uint32_t key, const struct xenoprof2_terms *invitation,
		  enum guest_state *state_ret)
{
	return buffers_invite(profiler_of(backend)->buffers, key, invitation, state_ret);
}

static bool receive(struct backend *backend, uint32_t key, uint32_t limit, message_visitor *visit,
		    void *context)
{
	return buffers_receive(profiler_of(backend)->buffers, key, limit, visit, context);
}

static void withdraw(struct backend *backend, uint32_t key)
{
	buffers_withdraw(profiler_of(backend)->buffers, key);
}

static void set_device_rings(struct backend *backend, uint32_t key, const GArray *rings)
{
	buffers_set_device_rings(profiler_of(backend)->buffers, key, rings);
}

static bool set_task_loads(struct backend *backend, uint32_t key, const struct task_loads *loads)
{
	return buffers_set_task_loads(profiler_of(backend)->buffers, key, loads);
}

static void destroy(struct backend *backend)
{
	g_free(backend);
}

const struct backend_ops profiler_backend = {
	.name = "built-in",
	.sources = sources,
	.has_meter = true,
	.has_agents = true,
	.probe = probe,
	.has_source = has_source,
	.get_pmu = get_pmu,
	.open = open_profiler,
	.close = close_profiler,
	.make_room = make_room,
	.start = start,
	.stop = stop,
	.drain = drain,
	.acknowledge = acknowledge,
	.invite = invite,
	.receive = receive,
	.withdraw = withdraw,
	.set_device_rings = set_device_rings,
	.set_task_loads = set_task_loads,
	.destroy = destroy,
};

void profiler_init(struct profiler *profiler, const struct backend_ops *ops, struct host *host)
{
	*profiler = (struct profiler){ { ops, host_wake_fd(host) }, .host = host };
}

struct backend *profiler_backend_create(struct host *host)
{
	struct profiler *profiler = g_new(struct profiler, 1);

	profiler_init(profiler, &profiler_backend, host);
	return &profiler->backend;
}
