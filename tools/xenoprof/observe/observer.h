/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An observer reads the identity, symbols and modules of a running kernel, or of Xen. */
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
	GQueue *known_kernels; /* Shared by all observers, or NULL. */

	/* Valid once the kernel has been found. */
	struct guest_kernel kernel;
	struct module_layout layout;

	/*
	 * For our own kernel: the modules in /proc/kallsyms, and /proc/modules as read just before.
	 */
	GPtrArray *listed;
	char *listed_when;
	uint64_t uevents; /* The kernel's uevent count before the last scan of the modules. */
	struct guest_memory *kcore;
};

/* Errors are bare reasons, to which the report adds the remedy. */
struct observer_ops {
	/* Whether the domain can be booting, change its kernel, or be gone at any time. */
	bool is_guest;

	/* Fills in the facts that it can, even if it gets no symbols. */
	struct symbol_file *(*identify)(struct observer *observer, struct kernel_facts *facts,
					GError **error);

	/*
	 * Optional.  Used instead of identify() for a cached kernel: returns whether the kernel
	 * with @facts, and with the observer's landmarks, is still running.
	 */
	bool (*recognise)(struct observer *observer, const struct kernel_facts *facts);

	/* Like guest_modules_read().  Sets @is_gone if the kernel is no longer running. */
	bool (*list_modules)(struct observer *observer, GHashTable *known, GHashTable *loaded,
			     bool *is_gone, GError **error);

	/* Optional.  Reads an image's unwind rules from memory. */
	bool (*read_rules)(struct observer *observer, struct image *image);
};

void observer_clear(struct observer *observer);

extern const struct observer_ops own_kernel_observer;

#endif
