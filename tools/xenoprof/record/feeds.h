/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The buffers that Xen has made for us, one for each domain, on their way into the session. */
#ifndef XENOPROF_RECORD_FEEDS_H
#define XENOPROF_RECORD_FEEDS_H

#include "host/profiler.h"
#include "record/own_agent.h"
#include "record/selection.h"
#include "record/symbol_watch.h"
#include "session/records.h"

struct totals {
	uint64_t taken, stored, lost, filtered, throttled;
};

struct feeds {
	/* Borrowed. */
	struct host *host;
	struct stream *stream;
	const struct selection *selection;
	struct symbol_watch *watch;
	struct own_agent *own_agent; /* NULL until it is started, if it is. */

	uint64_t epoch_ns; /* Xen's clock when the session began. */
	uint64_t now_ns; /* Since then. */
	unsigned int stack_depth; /* 0 for no stacks. */
	bool invites_self;

	GPtrArray *live;
	uint64_t next_id;
	uint32_t last_key;
	struct totals retired; /* Of the domains that have gone. */
	size_t waiting_bytes;
	bool has_backlog; /* Of guests' messages, so the next drain should be soon. */
	struct xenoprof2_terms terms; /* Their flags are 0 until guests are invited. */
};

/* The caller fills in what is borrowed, and zeroes the rest. */
void feeds_init(struct feeds *feeds);
void feeds_deinit(struct feeds *feeds);

/* Takes on new domains, drains all rings, and lets go of domains that have died.
 * A failure in one does not keep it from the others. */
bool feeds_drain(struct feeds *feeds, GError **error);

/* With @final, sampling has stopped and the rings are drained. */
void feeds_put_counts(struct feeds *feeds, bool final);

struct totals feeds_totals(const struct feeds *feeds);

/* Invites the guests that are to be active, later ones too.  Again, it tells them of new terms. */
void feeds_offer(struct feeds *feeds, const struct xenoprof2_terms *terms);

/* Whether an invited guest has not answered yet. */
bool feeds_await_answer(const struct feeds *feeds);

/* Whether an agent is still to tell about samples up to @time_ns. */
bool feeds_await_agent(const struct feeds *feeds, uint64_t time_ns);

/* Whether samples up to @time_ns are still to be unwound. */
bool feeds_await_rules(const struct feeds *feeds, uint64_t time_ns);

/* Appends a warning for each invited guest that is not taking part. */
void feeds_add_troubles(const struct feeds *feeds, GPtrArray *warnings);

#endif
