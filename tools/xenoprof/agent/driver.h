/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The guest's driver, and through it Xen.  Each int result is 0 or -errno. */
#ifndef XENOPROF_AGENT_DRIVER_H
#define XENOPROF_AGENT_DRIVER_H

#include <stdint.h>

#include "util/error.h"
#include "xenoprof2.h"

#define DRIVER_PATH "/dev/xen/xenoprof"

/* Returns a descriptor, or -1.  It is readable when the invitation may have changed. */
int driver_open(GError **error);

/* Returns -EPERM if there is no invitation.  The strings in status->terms are NUL-terminated. */
int driver_status(int driver, struct xenoprof2_guest_status *status);

/* Like driver_status(), and gives the offset to add to local_clock_ns() to get Xen's time. */
int driver_status_and_clock(int driver, struct xenoprof2_guest_status *status,
			    uint64_t *offset_ret);
uint64_t local_clock_ns(void);

int driver_join(int driver);

/* Appends the vCPU's new samples to @samples, and advances @position. */
int driver_read(int driver, uint64_t invitation, uint32_t vcpu, uint64_t *position,
		GArray *samples);

/* @size is at most XENOPROF2_GUEST_MAX_BYTES. */
int driver_send(int driver, uint64_t invitation, uint32_t flags, const void *data, size_t size);

#endif
