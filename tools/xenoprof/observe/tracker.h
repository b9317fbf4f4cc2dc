/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows the symbols of one domain, or of Xen, through a recording. */
#ifndef XENOPROF_RECORD_TRACKER_H
#define XENOPROF_RECORD_TRACKER_H

#include "host/host.h"
#include "session/records.h"
#include "symbols/choices.h"

struct tracker_context {
	struct host *host;
	struct stream *stream;
	const struct symbol_choices *choices;
	uint64_t epoch_ns;
	size_t crowding; /* How many trackers share the time. */
};

/* @file is the user's choice, or NULL. */
struct tracker *tracker_create(struct tracker_context *context, const struct domain *domain,
			       const struct symbol_file *file);
void tracker_destroy(struct tracker *tracker);

uint32_t tracker_key(const struct tracker *tracker);

/* A guest may be gone at any time, so it should not wait for Xen and dom0. */
bool tracker_is_guest(const struct tracker *tracker);

/* Fails if the user's file does not fit what is running. */
bool tracker_check_file(struct tracker *tracker, GError **error);

/* Puts into the session whatever is new.  Unless it is urgent, a costly look is put off. */
void tracker_look(struct tracker *tracker, bool is_urgent);

#endif
