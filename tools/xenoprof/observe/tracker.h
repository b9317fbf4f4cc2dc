/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows the symbols of one domain, or of Xen, through a recording. */
#ifndef XENOPROF_OBSERVE_TRACKER_H
#define XENOPROF_OBSERVE_TRACKER_H

#include "observe/observer.h"
#include "session/records.h"
#include "symbols/choices.h"

struct tracker_context {
	struct stream *stream;
	const struct symbol_choices *choices;
	uint64_t (*read_clock)(const struct tracker_context *context); /* The session's. */

	/* If there is this, images get their rules for unwinding, and come here once they are put.
	 */
	void (*on_image)(void *owner, const struct image *image);

	size_t crowding; /* How many trackers share the time. */
};

/* @file is the user's choice, or NULL. */
struct tracker *tracker_create(struct tracker_context *context, const struct domain *domain,
			       const struct symbol_file *file, struct observer observer,
			       void *owner);
void tracker_destroy(struct tracker *tracker);

uint32_t tracker_key(const struct tracker *tracker);

/* A guest may be gone at any time, so it should not wait for Xen and dom0. */
bool tracker_is_guest(const struct tracker *tracker);

/* Fails if the user's file does not fit what is running. */
bool tracker_check_file(struct tracker *tracker, GError **error);

/* Puts into the session whatever is new.  Unless it is urgent, a costly look is put off. */
void tracker_look(struct tracker *tracker, bool is_urgent);

/* Without this before each, looks at a kernel that has been identified are rare. */
void tracker_expect_modules(struct tracker *tracker);

const struct kernel_facts *tracker_facts(const struct tracker *tracker);

/* When the last look that was finished began, plus 1; 0 if there has been none. */
uint64_t tracker_seen_ns(const struct tracker *tracker);

/* Whether the kernel or its modules could not be named. */
bool tracker_lacks_symbols(const struct tracker *tracker);

#endif
