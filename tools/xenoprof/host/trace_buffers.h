/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Xen's own trace buffers, which any Xen has.  They are borrowed, and handed back as they were. */
#ifndef XENOPROF_HOST_TRACE_BUFFERS_H
#define XENOPROF_HOST_TRACE_BUFFERS_H

#include "host/host.h"
#include "util/cursor.h"

#define TRACE_PAGE_KIB 4
#define USUAL_TRACE_PAGES 256
#define MAX_TRACE_PAGES 65535

struct trace_setup {
	uint32_t event_mask;
	uint32_t pages; /* For each CPU.  Xen allocates once, so this becomes what it has. */

	/* Results. */
	double tsc_mhz;
	bool was_tracing;
};

/* Returns with tracing on, and the buffers empty.  Closing @host must follow the release. */
struct trace_buffers *trace_buffers_claim(struct host *host, struct trace_setup *setup,
					  GError **error);

/*
 * The same for a user that yields to any other.  It refuses buffers that anybody uses or has left
 * records in.  It binds no interrupt, so others can still start, and it must ask before each drain.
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

/* Xen tells of a loss only before a CPU's next record.  How many may still owe that? */
unsigned int trace_buffers_overflowed(const struct trace_buffers *buffers);

struct running_vcpu {
	uint32_t cpu, domid, vcpu;
};

/* Those of @domains that are on a CPU now. */
GArray *host_running_vcpus(struct host *host, const GPtrArray *domains);

#endif
