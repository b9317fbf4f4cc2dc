/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Holding the classic xenoprof, which distributions' Xen has up to 4.17. */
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

/* Becomes the primary profiler, with our own domain's buffer.  Release it even if this fails. */
int classic_lease_take(struct classic_lease *lease, struct host *host,
		       struct xenoprof_init *init_ret);
int classic_lease_add(struct classic_lease *lease, uint32_t domid);
void classic_lease_release(struct classic_lease *lease);

/* Stops it, whoever has started it. */
void classic_clean_up(struct host *host);

#endif
