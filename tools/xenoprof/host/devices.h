/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A guest's disks and network interfaces, and their back ends, as read from xenstore. */
#ifndef XENOPROF_HOST_DEVICES_H
#define XENOPROF_HOST_DEVICES_H

#include "session/model.h"

struct device_ring {
	uint32_t grant; /* The guest's reference for the ring's first page. */
	bool is_disk; /* If false, a network interface's receive ring. */
};

/* A process in our own domain that works for this guest alone, such as QEMU or tapdisk. */
struct helper {
	uint32_t pid;
	enum service service;
};

/* Immutable once read.  The guest controls the keys that name the rings and the back ends. */
struct devices {
	GArray *rings, *helpers;
	GArray *backends; /* The back ends' domids. */
	uint32_t stub_domid; /* The domain that runs the guest's device model, or 0. */
};

struct devices *devices_create(void);
void devices_unref(struct devices *devices);

static inline struct devices *devices_ref(struct devices *devices)
{
	return devices ? g_atomic_rc_box_acquire(devices) : NULL;
}

/* Makes a bounded number of xenstore calls, whatever the guest has written. */
struct xs_handle;
struct devices *devices_read(struct xs_handle *handle, uint32_t domid, uint32_t own_domid);

#endif
