/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/* The interface of /dev/xen/xenoprof. */
#ifndef _UAPI_XEN_PROFILER_H
#define _UAPI_XEN_PROFILER_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define XENOPROF_MAX_ARGUMENT 16384

struct xenoprof_call {
	__u32 op; /* XENOPROF2_guest_status, _read or _send. */
	__u32 size; /* Of the argument, including the data that follows it. */
	__u64 argument;
};

/* Makes the hypercall that struct xenoprof_call describes. */
#define XENOPROF_IOCTL_CALL _IOW('E', 0x70, struct xenoprof_call)

/* Tells Xen the running tasks, for the present recording, until the file is closed. */
#define XENOPROF_IOCTL_JOIN _IO('E', 0x71)

#endif
