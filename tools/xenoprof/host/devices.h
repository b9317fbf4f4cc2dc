/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What xenstore tells of a guest's disks and network interfaces, and of who serves them. */
#ifndef XENOPROF_HOST_DEVICES_H
#define XENOPROF_HOST_DEVICES_H

#include "session/model.h"

struct device_ring {
	uint32_t grant; /* The guest's reference for the ring's first page. */
	bool is_disk; /* Else it is an interface's receive ring. */
};

/* A process in our own domain that works for this guest alone, such as QEMU or tapdisk. */
struct helper {
	uint32_t pid;
	enum service service;
};

/* It never changes once it has been read.  The guest chooses the rings and the back ends. */
struct devices {
	GArray *rings, *helpers;
	GArray *backends; /* Their domids. */
	uint32_t stub_domid; /* Of the domain that runs its device model, or 0. */
};

struct devices *devices_create(void);
void devices_unref(struct devices *devices);

static inline struct devices *devices_ref(struct devices *devices)
{
	return devices ? g_atomic_rc_box_acquire(devices) : NULL;
}

/* It asks a bounded number of questions, whatever the guest has written. */
struct xs_handle;
struct devices *devices_read(struct xs_handle *handle, uint32_t domid, uint32_t own_domid);

#endif
