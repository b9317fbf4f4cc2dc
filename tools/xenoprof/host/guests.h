/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Looking into a guest: through our profiler if Xen has it, and else as any toolstack can. */
#ifndef XENOPROF_HOST_GUESTS_H
#define XENOPROF_HOST_GUESTS_H

#include "host/host.h"
#include "xenoprof2.h"

#define FRAME_OF_CR3(cr3) ((cr3) >> 12 & ((1ULL << 40) - 1))
#define CR4_LA57 (1 << 12)

/* Where a vCPU's kernel is.  Returns 0 or -errno. */
int host_peek_vcpu(struct host *host, uint32_t domid, uint32_t vcpu, struct xenoprof2_peek *peek);

/*
 * Copies a guest's frames: machine frames for PV, and guest frames for HVM.  Returns false if
 * any cannot be read, and zeroes those.  One thread at a time may call it.
 */
bool host_read_frames(struct host *host, uint32_t domid, const uint64_t *frames, size_t count,
		      uint8_t *to);

/* Fails if that would read none, with the bare reason. */
bool host_check_readable(struct host *host, uint32_t domid, GError **error);

/*
 * A mapping fills a frame that is populate-on-demand, and Xen does not tell which those are.
 * If the guest's pool then runs out, Xen crashes it.  This says that the pool has enough for all.
 */
bool host_may_map(struct host *host, uint32_t domid);

/* The frame that a guest has granted under @reference, to whichever domain. */
bool host_find_grant(struct host *host, uint32_t domid, uint32_t reference, uint64_t *frame_ret);

/* Whether Xen does that for us, so that nothing needs to be mapped. */
bool host_copies_frames(const struct host *host);

#endif
