/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The host has one source of samples and few counters, but can have many subscribers.  The arbiter
 * owns the list of subscriptions, and merges their demands into one configuration for the backend.
 * It refuses a subscription that conflicts with the running ones, and replaces a source that fails.
 */
#ifndef XENOPROF_RECORDER_ARBITER_H
#define XENOPROF_RECORDER_ARBITER_H

#include "recorder/subscription.h"

struct arbiter {
	struct platform *platform;
	struct domain_table domains;
	struct sampler sampler;
	GPtrArray *subscriptions; /* The oldest first. */
	GHashTable *failed; /* The sources that have stopped working. */
	bool has_warned_of_source; /* Since the source was last started. */
	uint64_t retried_batch;

	/* The state of the last make_room() call to the backend. */
	bool has_room;
	uint64_t ring_bytes;
};

void arbiter_init(struct arbiter *arbiter, struct platform *platform);
void arbiter_deinit(struct arbiter *arbiter);

static inline struct subscription *subscription_at(const struct arbiter *arbiter, size_t i)
{
	return arbiter->subscriptions->pdata[i];
}

/* The sources that a subscriber which does not run yet can choose from. */
struct source_candidates arbiter_candidates(const struct arbiter *arbiter);

/* Fails, and names the other subscriber, if that uses a source which rules out @subscription's. */
bool arbiter_check_source(const struct arbiter *arbiter, const struct subscription *subscription,
			  GError **error);

/*
 * Call once the subscription's first session is prepared.  Starts our own domain's agent, ahead of
 * the samples.
 */
void arbiter_prepare(struct arbiter *arbiter, struct subscription *subscription);

/*
 * Starts a subscription whose first session is prepared, at @boundary_ret.  If this fails, the
 * other subscriptions go on as before.
 */
bool arbiter_start(struct arbiter *arbiter, struct subscription *subscription,
		   struct boundary *boundary_ret, GError **error);

/* These three take a running subscription.  Only resuming can fail.  A cut starts a new session. */
bool arbiter_set_paused(struct arbiter *arbiter, struct subscription *subscription, bool is_paused,
			struct boundary *boundary_ret, GError **error);
void arbiter_cut(struct arbiter *arbiter, struct subscription *subscription);
void arbiter_end(struct arbiter *arbiter, struct subscription *subscription);

/* Destroys the subscription, whatever its state. */
void arbiter_remove(struct arbiter *arbiter, struct subscription *subscription);

/* Call after a drain.  Ends the subscriptions whose time is up, and replaces a failed source. */
void arbiter_watch(struct arbiter *arbiter);

/* Updates the domains' buffers and invitations.  Closes the backend once no subscriber needs it. */
void arbiter_meet_needs(struct arbiter *arbiter);

#endif
