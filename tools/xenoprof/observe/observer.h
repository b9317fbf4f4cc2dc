/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What can be learned of a running kernel, or of Xen, from the thing itself. */
#ifndef XENOPROF_OBSERVE_OBSERVER_H
#define XENOPROF_OBSERVE_OBSERVER_H

#include "symbols/guest_modules.h"

struct observer {
	const struct observer_ops *ops;
	struct host *host;
	uint32_t domid;
	bool is_pv;
	bool wants_rules;
	void (*peek)(const struct observer *observer, struct kernel_facts *facts); /* Or NULL. */
	GQueue *known_kernels; /* Shared by all, or NULL. */

	/* Once the kernel has been found. */
	struct guest_kernel kernel;
	struct module_layout layout;

	/* For our own: the modules in the last /proc/kallsyms, and /proc/modules just before. */
	GPtrArray *listed;
	char *listed_when;
	uint64_t uevents; /* How many there had been before the last look at the modules. */
	struct guest_memory *kcore;
};

/* Errors are bare reasons, to which the report adds the remedy. */
struct observer_ops {
	/* Whether it can be booting, change its kernel, or be gone at any time. */
	bool is_guest;

	/* Fills in the facts that it can, even if it gets no symbols. */
	struct symbol_file *(*identify)(struct observer *observer, struct kernel_facts *facts,
					GError **error);

	/*
	 * In the place of that: whether the kernel with these facts, and with the observer's
	 * landmarks, is still there.  It may be NULL.
	 */
	bool (*recognise)(struct observer *observer, const struct kernel_facts *facts);

	/* As guest_modules_read().  Or it sets @is_gone, if the kernel is not there any more. */
	bool (*list_modules)(struct observer *observer, GHashTable *known, GHashTable *loaded,
			     bool *is_gone, GError **error);

	/* Gives an image its rules, from memory.  It may be NULL. */
	bool (*read_rules)(struct observer *observer, struct image *image);
};

void observer_clear(struct observer *observer);

extern const struct observer_ops own_kernel_observer;

#endif
