/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Everything that the recorder needs from the machine, so that a test can substitute a fake. */
#ifndef XENOPROF_RECORDER_PLATFORM_H
#define XENOPROF_RECORDER_PLATFORM_H

#include "backend/backend.h"
#include "host/devices.h"
#include "observe/observer.h"

struct platform {
	struct backend **backends; /* The best first, and then NULL. */
	uint32_t own_domid;
	const char *cache_dir; /* For what has been read of kernels, or NULL. */

	/* As in host/store.h. */
	int names_fd;
	bool (*find_name)(struct platform *platform, uint32_t domid, char **name_ret);
	struct devices *(*find_devices)(struct platform *platform, uint32_t domid);
	void (*forget_name)(struct platform *platform, uint32_t domid);
	bool (*names_are_silent)(struct platform *platform);

	/* Whether our own domain has the driver, and so can report its processes. */
	bool (*has_driver)(struct platform *platform);

	/* @domain can also stand for Xen. */
	struct observer (*choose_observer)(struct platform *platform, const struct domain *domain,
					   bool may_read_memory);

	/* For an inspection.  The error has no remedy. */
	struct guest_memory *(*open_memory)(struct platform *platform, const struct domain *domain,
					    GError **error);

	/* Undoes what a xenoprof that was killed has left in Xen. */
	void (*clean_up)(struct platform *platform);
};

/* The Xen host that we run on. */
struct platform *xen_platform_create(GError **error);
void xen_platform_destroy(struct platform *platform);

#endif
