/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Xen's trace buffers, which every Xen has.  Releasing them restores the earlier tracing state. */
#ifndef XENOPROF_HOST_TRACE_BUFFERS_H
#define XENOPROF_HOST_TRACE_BUFFERS_H

#include "host/host.h"
#include "util/cursor.h"

#define TRACE_PAGE_KIB 4
#define USUAL_TRACE_PAGES 256
#define MAX_TRACE_PAGES 65535

struct trace_setup {
	uint32_t event_mask;
	/* For each CPU.  Xen allocates only once, so this is set to the real size. */
	uint32_t pages;

	/* Results. */
	double tsc_mhz;
	bool was_tracing;
};

/* Returns with tracing on, and the buffers empty.  Release the buffers before closing @host. */
struct trace_buffers *trace_buffers_claim(struct host *host, struct trace_setup *setup,
					  GError **error);

/*
 * Like trace_buffers_claim(), for a caller that gives the buffers up to any other user.  Fails if
 * they are in use or hold unread records.  Binds no interrupt, so other tracers can still start;
 * call trace_buffers_have_other_user() before each drain.
 */
struct trace_buffers *trace_buffers_borrow(struct host *host, struct trace_setup *setup,
					   GError **error);
bool trace_buffers_have_other_user(struct trace_buffers *buffers);

void trace_buffers_release(struct trace_buffers *buffers);

/* Turns tracing off, if it is on only because a xenoprof was killed. */
void trace_buffers_clean_up(struct host *host);

/* Readable once a buffer is half full. */
int trace_buffers_fd(const struct trace_buffers *buffers);

typedef void trace_visitor(void *context, uint32_t cpu, struct cursor records);

bool trace_buffers_drain(struct trace_buffers *buffers, trace_visitor *visit, void *context,
			 GError **error);

/*
 * The number of CPUs whose buffer was full at the last drain.  Xen reports a loss only before a
 * CPU's next record, so these CPUs may have unreported losses.
 */
unsigned int trace_buffers_overflowed(const struct trace_buffers *buffers);

struct running_vcpu {
	uint32_t cpu, domid, vcpu;
};

/* Returns a struct running_vcpu for each vCPU of @domains that is on a CPU now. */
GArray *host_running_vcpus(struct host *host, const GPtrArray *domains);

#endif
