// SPDX-License-Identifier: GPL-2.0-or-later
#include "backend/sched_trace.h"

#include "backend/sched_replay.h"
#include "host/scheduler.h"
#include "host/trace_buffers.h"

/* Runstate changes, and lost records. */
#define EVENT_MASK 0x00031000

/* Buffers of the usual size take this long to fill at 600,000 records a second. */
#define DRAIN_INTERVAL_US 100000

struct sched_trace {
	struct host *host;
	GThread *thread;

	GMutex lock; /* Protects all below. */
	GCond stopping;
	bool is_stopping, is_taken_over;
	struct trace_buffers *buffers;
	struct sched_replay *replay;
};

static uint64_t now_ns(void)
{
	return g_get_monotonic_time() * 1000;
}

static void add_records(void *replay, uint32_t cpu, struct cursor records)
{
	sched_replay_add_records(replay, cpu, records);
}

static void drain(struct sched_trace *trace, uint64_t until_ns)
{
	if (trace->is_taken_over)
		return;
	trace->is_taken_over =
		trace_buffers_have_other_user(trace->buffers) ||
		!trace_buffers_drain(trace->buffers, add_records, trace->replay, NULL);
	if (trace->is_taken_over)
		g_clear_pointer(&trace->buffers, trace_buffers_release);
	else
		sched_replay_advance(trace->replay, until_ns, now_ns());
}

static void *run(void *data)
{
	struct sched_trace *trace = data;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&trace->lock);

	while (!trace->is_stopping && !trace->is_taken_over) {
		drain(trace, now_ns());
		g_cond_wait_until(&trace->stopping, &trace->lock,
				  g_get_monotonic_time() + DRAIN_INTERVAL_US);
	}
	return NULL;
}

struct sched_trace *sched_trace_start(struct host *host, GError **error)
{
	struct trace_setup setup = { .event_mask = EVENT_MASK, .pages = USUAL_TRACE_PAGES };
	struct trace_buffers *buffers = trace_buffers_borrow(host, &setup, error);
	struct sched_trace *trace;

	if (!buffers)
		return NULL;
	trace = g_new0(struct sched_trace, 1);
	trace->host = host;
	trace->buffers = buffers;
	trace->replay = sched_replay_create(setup.tsc_mhz);
	g_mutex_init(&trace->lock);
	g_cond_init(&trace->stopping);
	trace->thread = g_thread_new("runstates", run, trace);
	return trace;
}

void sched_trace_stop(struct sched_trace *trace)
{
	g_mutex_lock(&trace->lock);
	trace->is_stopping = true;
	g_cond_signal(&trace->stopping);
	g_mutex_unlock(&trace->lock);
	g_thread_join(trace->thread);

	g_clear_pointer(&trace->buffers, trace_buffers_release);
	sched_replay_destroy(trace->replay);
	g_cond_clear(&trace->stopping);
	g_mutex_clear(&trace->lock);
	g_free(trace);
}

void sched_trace_follow(struct sched_trace *trace, uint32_t domid, uint32_t vcpus, uint64_t from_ns)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&trace->lock);

	for (uint32_t vcpu = 0; vcpu < vcpus; vcpu++) {
		struct vcpu_status status = { .runstate = RUNSTATE_OFFLINE };

		host_read_vcpu_status(trace->host, domid, vcpu, &status);
		sched_replay_add_vcpu(trace->replay, domid, status.runstate, status.cpu, from_ns);
	}
}

void sched_trace_forget(struct sched_trace *trace, uint32_t domid)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&trace->lock);

	sched_replay_forget(trace->replay, domid);
}

enum trace_health sched_trace_catch_up(struct sched_trace *trace, uint64_t until_ns)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&trace->lock);

	drain(trace, until_ns);
	if (trace->is_taken_over)
		return TRACE_TAKEN_OVER;
	return sched_replay_has_losses(trace->replay) || trace_buffers_overflowed(trace->buffers) ?
		       TRACE_HAS_LOSSES :
		       TRACE_IS_WHOLE;
}

void sched_trace_read(struct sched_trace *trace, uint32_t domid, uint64_t until_ns,
		      GArray *readings)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&trace->lock);
	struct xenoprof2_vcpu reading;
	struct vcpu_status status;
	bool is_offline;

	for (uint32_t vcpu = 0;
	     sched_replay_read(trace->replay, domid, vcpu, until_ns, &reading, &is_offline);
	     vcpu++) {
		if (is_offline && (!host_read_vcpu_status(trace->host, domid, vcpu, &status) ||
				   status.is_stopped))
			reading.flags |= XENOPROF2_VCPU_STOPPED;
		g_array_append_val(readings, reading);
	}
}

void sched_trace_take_delays(struct sched_trace *trace, uint32_t domid, uint32_t *buckets)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&trace->lock);

	sched_replay_take_delays(trace->replay, domid, buckets);
}
