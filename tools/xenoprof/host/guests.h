/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading a guest's state: through our profiler if Xen has it, else by the toolstack's calls. */
#ifndef XENOPROF_HOST_GUESTS_H
#define XENOPROF_HOST_GUESTS_H

#include "host/host.h"
#include "xenoprof2.h"

/* Gets a vCPU's page table and system call entry.  Returns 0 or -errno. */
int host_peek_vcpu(struct host *host, uint32_t domid, uint32_t vcpu, struct xenoprof2_peek *peek);

/*
 * Copies a guest's frames: machine frames for PV, and guest frames for HVM.  Returns false if any
 * frame cannot be read, and zeroes its copy.  One thread at a time may call this.
 */
bool host_read_frames(struct host *host, uint32_t domid, const uint64_t *frames, size_t count,
		      uint8_t *to);

/* Fails if host_read_frames() could read no frame at all.  The error has no remedy. */
bool host_check_readable(struct host *host, uint32_t domid, GError **error);

/*
 * Mapping a populate-on-demand frame allocates it, and Xen does not say which frames those are.  If
 * the guest's pool then runs out, Xen crashes the guest.  Returns whether the pool is large enough
 * to populate every frame.
 */
bool host_may_map(struct host *host, uint32_t domid);

/* The frame that a guest has granted under @reference, to whichever domain. */
bool host_find_grant(struct host *host, uint32_t domid, uint32_t reference, uint64_t *frame_ret);

/* Whether Xen copies guests' frames for us, so that nothing needs to be mapped. */
bool host_copies_frames(const struct host *host);

#endif
