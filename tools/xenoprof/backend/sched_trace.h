/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows every change of a vCPU's runstate through Xen's trace buffers.  That is how an
 * unmodified Xen tells its runstates, and how any Xen tells the delay of each wake-up.  A thread
 * empties the buffers, and gives way as soon as somebody else uses them.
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
	TRACE_GAVE_WAY,
};

/* Takes in all up to @until_ns, which has passed.  Unless it is whole, the trace is of no more use.
 */
enum trace_health sched_trace_catch_up(struct sched_trace *trace, uint64_t until_ns);

/* As Xen's own operation would give them then.  It appends a struct xenoprof2_vcpu for each. */
void sched_trace_read(struct sched_trace *trace, uint32_t domid, uint64_t until_ns,
		      GArray *readings);

/* The domain's wake-ups since the last call, by the buckets of WAKE_DELAYS. */
void sched_trace_take_delays(struct sched_trace *trace, uint32_t domid, uint32_t *buckets);

#endif
