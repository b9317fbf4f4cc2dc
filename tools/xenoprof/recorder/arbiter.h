/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Has the host sample what its subscribers together need, and refuses what does not fit. */
#ifndef XENOPROF_RECORDER_ARBITER_H
#define XENOPROF_RECORDER_ARBITER_H

#include "recorder/subscription.h"

struct arbiter {
	struct platform *platform;
	struct subjects subjects;
	struct sampler sampler;
	GPtrArray *subscriptions; /* The oldest first. */
	GHashTable *failed; /* The sources that have stopped working. */
	bool has_warned_of_source; /* Since it was last started. */
	uint64_t retried_batch;

	/* What the backend was last told. */
	bool has_room;
	uint64_t ring_bytes;
};

void arbiter_init(struct arbiter *arbiter, struct platform *platform);
void arbiter_deinit(struct arbiter *arbiter);

static inline struct subscription *subscription_at(const struct arbiter *arbiter, size_t i)
{
	return arbiter->subscriptions->pdata[i];
}

/* For a choice of source, by a subscriber that does not run yet. */
struct prospects arbiter_prospects(const struct arbiter *arbiter);

/* Fails, and names the holder, if another subscriber has a source that rules this one out. */
bool arbiter_check_source(const struct arbiter *arbiter, const struct subscription *subscription,
			  GError **error);

/* For one whose first session has been prepared.  Our own domain's agent starts now, ahead of the
 * samples. */
void arbiter_prepare(struct arbiter *arbiter, struct subscription *subscription);

/*
 * The subscription, whose first session has been prepared, runs from the boundary on.  If this
 * fails, all others go on as before.
 */
bool arbiter_start(struct arbiter *arbiter, struct subscription *subscription,
		   struct boundary *boundary_ret, GError **error);

/* These are for one that runs.  Only a resumption can fail. */
bool arbiter_set_paused(struct arbiter *arbiter, struct subscription *subscription, bool is_paused,
			struct boundary *boundary_ret, GError **error);
void arbiter_cut(struct arbiter *arbiter, struct subscription *subscription);
void arbiter_end(struct arbiter *arbiter, struct subscription *subscription);

/* In any state.  It is destroyed. */
void arbiter_remove(struct arbiter *arbiter, struct subscription *subscription);

/* After a drain: ends those whose time is up, and replaces a source that has stopped working. */
void arbiter_watch(struct arbiter *arbiter);

/* Gives the domains the room and the invitations that are needed now.  With no need it lets go. */
void arbiter_meet_needs(struct arbiter *arbiter);

#endif
