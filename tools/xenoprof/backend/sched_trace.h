/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows every change of a vCPU's runstate through Xen's trace buffers.  They are the only source
 * of runstates on an unmodified Xen, and of wake-up delays on any Xen.  A thread drains the
 * buffers, and releases them as soon as another program uses them.
 */
#ifndef XENOPROF_BACKEND_SCHED_TRACE_H
#define XENOPROF_BACKEND_SCHED_TRACE_H

#include "host/host.h"
#include "xenoprof2.h"

struct sched_trace *sched_trace_start(struct host *host, GError **error);
void sched_trace_stop(struct sched_trace *trace);

/* A domain's times count from 0 at @from_ns, by the monotonic clock. */
void sched_trace_follow(struct sched_trace *trace, uint32_t domid, uint32_t vcpus,
			uint64_t from_ns);
void sched_trace_forget(struct sched_trace *trace, uint32_t domid);

enum trace_health {
	TRACE_IS_WHOLE,
	TRACE_HAS_LOSSES,
	TRACE_TAKEN_OVER,
};

/*
 * Replays the records up to @until_ns, a time in the past.  After any result but TRACE_IS_WHOLE,
 * the trace is of no more use.
 */
enum trace_health sched_trace_catch_up(struct sched_trace *trace, uint64_t until_ns);

/* Appends a struct xenoprof2_vcpu for each vCPU, as XENOPROF2_read_vcpus would at @until_ns. */
void sched_trace_read(struct sched_trace *trace, uint32_t domid, uint64_t until_ns,
		      GArray *readings);

/* The domain's wake-ups since the last call, by the buckets of WAKE_DELAYS. */
void sched_trace_take_delays(struct sched_trace *trace, uint32_t domid, uint32_t *buckets);

#endif
