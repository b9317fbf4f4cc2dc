/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef XENOPROF_HOST_PRIVATE_H
#define XENOPROF_HOST_PRIVATE_H

#include <errno.h>
#include <stdint.h>
#include <xencall.h>
#include <xenctrl.h>
#include <xenevtchn.h>
#include <xenforeignmemory.h>

#include "host/host.h"
#include "xenoprof2.h"

struct host {
	xentoollog_logger logger;
	xencall_handle *call;
	xenforeignmemory_handle *memory;
	xenevtchn_handle *events;
	xc_interface *control;
	struct store *store;
	uint32_t domid;

	unsigned int profiler_hypercall;
	uint32_t profiler_version; /* The ABI version in use; 0 if the profiler is unusable. */
	struct xenoprof2_frames *frames; /* The buffer for XENOPROF2_read_frames, or NULL. */
	int has_borrowed_tracing; /* Atomic. */
	unsigned int claims;
	xenevtchn_port_or_error_t port; /* Bound to VIRQ_XENOPROF while there are claims. */
};

/* The classic xenoprof uses the same hypercall, and answers our operations with EINVAL. */
static inline bool means_no_profiler(int result)
{
	return result == -ENOSYS || result == -EINVAL || result == -EOPNOTSUPP;
}

#define FRAMES_BYTES (sizeof(struct xenoprof2_frames) + XENOPROF2_MAX_FRAMES * XC_PAGE_SIZE)

/*
 * Makes a hypercall of the form (op, argument), and copies @argument in and out.  Returns -errno on
 * failure.
 */
int host_hypercall(struct host *host, unsigned int number, unsigned int op, void *argument,
		   size_t size);

#endif
