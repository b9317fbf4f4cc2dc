/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef XENOPROF_HOST_GUEST_FRAMES_H
#define XENOPROF_HOST_GUEST_FRAMES_H

#include "host/host.h"

/*
 * Copies a guest's frames: machine frames for PV, and guest frames for HVM.  They
 * are mapped read-only and only for the copy, since a mapping keeps a dead guest's
 * memory.  Returns false if any cannot be read, and zeroes those.
 */
bool host_read_frames(struct host *host, uint32_t domid, const uint64_t *frames, size_t count,
		      uint8_t *to);

#endif
