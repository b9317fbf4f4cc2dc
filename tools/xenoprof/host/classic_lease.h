/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Acquiring and releasing the classic xenoprof, which Xen had until 4.21. */
#ifndef XENOPROF_HOST_CLASSIC_LEASE_H
#define XENOPROF_HOST_CLASSIC_LEASE_H

#include "host/private.h"

#include <xen/xenoprof.h>

/* Our own domain, and as many others as Xen takes. */
#define MAX_CLASSIC_BUFFERS (1 + MAX_OPROF_DOMAINS)

struct classic_buffer {
	uint32_t domid, nr_rings, ring_bytes;
	uint64_t address;
};

struct classic_lease {
	struct host *host;
	size_t count;
	struct classic_buffer buffers[MAX_CLASSIC_BUFFERS];
	uint8_t *memory[MAX_CLASSIC_BUFFERS];
};

/* Each int result is 0 or -errno. */
int classic_call(struct host *host, unsigned int op, void *argument, size_t size);

/*
 * Makes us the primary profiler, and maps our domain's buffer.  Release the lease even on failure.
 */
int classic_lease_take(struct classic_lease *lease, struct host *host,
		       struct xenoprof_init *init_ret);
int classic_lease_add(struct classic_lease *lease, uint32_t domid);
void classic_lease_release(struct classic_lease *lease);

/* Stops the classic xenoprof, whoever started it. */
void classic_clean_up(struct host *host);

#endif
