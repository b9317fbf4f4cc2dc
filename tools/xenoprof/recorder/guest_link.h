/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder's side of an invited guest: its invitation, and what it sends. */
#ifndef XENOPROF_RECORDER_GUEST_LINK_H
#define XENOPROF_RECORDER_GUEST_LINK_H

#include "backend/backend.h"
#include "recorder/side_band.h"

struct guest_link *guest_link_create(struct backend *backend, const struct domain *domain,
				     bool is_trusted, uint64_t now_ns);

/* Ends the invitation. */
void guest_link_destroy(struct guest_link *link);

/*
 * Invites the guest, or updates its invitation.  Either wakes its agent.  On a backend without
 * agents, an invited guest takes its samples away from us, so it is invited only with
 * @may_keep_samples.
 */
void guest_link_offer(struct guest_link *link, const struct xenoprof2_terms *invitation,
		      bool may_keep_samples);

/*
 * Reads a bounded amount, so that no guest holds up the samples.  Returns whether more is waiting.
 */
bool guest_link_receive(struct guest_link *link, uint64_t now_ns);

const struct agent_state *guest_link_agent(const struct guest_link *link);

/* Whether to go on waiting for the agent's first message, or for its first progress record. */
bool guest_link_awaits_answer(const struct guest_link *link);
bool guest_link_awaits_progress(const struct guest_link *link);

/* An agent that was told of the end does not come back to the same invitation. */
bool guest_link_is_stopped(const struct guest_link *link);

/* Whether a session that began at @since_ns needs a new invitation. */
bool guest_link_needs_restart(const struct guest_link *link, uint64_t since_ns);

/* A warning, or NULL.  @agents_reason is why the agent does not answer, or NULL if unknown. */
char *guest_link_warning(const struct guest_link *link, const char *agents_reason);

#endif
