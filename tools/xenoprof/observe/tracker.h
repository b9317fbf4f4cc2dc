/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows the symbols of one domain's kernel, or of Xen, while it runs. */
#ifndef XENOPROF_OBSERVE_TRACKER_H
#define XENOPROF_OBSERVE_TRACKER_H

#include "observe/cache.h"
#include "observe/observer.h"
#include "symbols/choices.h"

/* A tracker's callbacks to its owner.  The tracker never changes an image that it has reported. */
struct tracker_listener {
	uint64_t (*read_clock)(void *owner);
	void (*found_facts)(void *owner, const struct kernel_facts *facts);
	void (*found_image)(void *owner, struct image *image);
	void (*lost_image)(void *owner, struct image *image, uint64_t time_ns);
	void (*set_note)(void *owner, const char *note); /* Why symbols are missing, or NULL. */
};

struct tracker_options {
	const struct tracker_listener *listener;
	void *owner;
	struct observer observer;
	const struct symbol_choices *choices;
	const struct symbol_file *file; /* The user's choice, or NULL. */
	struct kernel_cache *cache; /* Or NULL. */
};

struct tracker *tracker_create(const struct domain *domain, const struct tracker_options *options);
void tracker_destroy(struct tracker *tracker);

struct kernel_scan {
	uint64_t began_ns;
	bool lacks_symbols; /* The kernel or its modules could not be named. */
	bool is_unsettled; /* Another scan is worthwhile, even if no sample calls for it. */
	struct guest_kernel landmarks; /* Zeroed, unless the kernel has been found. */
	/* The wait before the next scan; long after a costly one that found nothing. */
	int64_t delay_us;
};

/*
 * Reports whatever is new to the listener.  Sets @mismatch if the user's file is of another kernel.
 */
struct kernel_scan tracker_scan(struct tracker *tracker, GError **mismatch);

/* Resets the limit on how many of the domain's symbols may be reported. */
void tracker_renew_allowance(struct tracker *tracker);

#endif
