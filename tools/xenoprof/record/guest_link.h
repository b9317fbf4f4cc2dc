/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The collector's side of an invited guest: its invitation, and the buffer of what it sends. */
#ifndef XENOPROF_RECORD_GUEST_LINK_H
#define XENOPROF_RECORD_GUEST_LINK_H

#include "host/profiler.h"
#include "record/side_band.h"

/* @buffer_id is that of the domain's samples. */
struct guest_link *guest_link_create(struct host *host, uint64_t buffer_id,
				     const struct side_band_options *options);
void guest_link_destroy(struct guest_link *link);

/* Invites it, or tells it of new terms.  Either wakes its agent. */
void guest_link_offer(struct guest_link *link, const struct xenoprof2_terms *terms);

/* Asks the agent for its kernel's symbols. */
void guest_link_want_kernel(struct guest_link *link);

/* Does a bounded piece of work, so that no guest holds up the samples.  Returns whether more waits.
 */
bool guest_link_drain(struct guest_link *link, uint64_t now_ns);

/* The recording is over, whatever its agent still has to say. */
void guest_link_end(struct guest_link *link);

struct side_band_state *guest_link_state(const struct guest_link *link);
bool guest_link_has_answered(const struct guest_link *link);

/* Whether its agent is still to tell about samples up to @time_ns. */
bool guest_link_is_behind(const struct guest_link *link, uint64_t time_ns);

/* A warning, or NULL.  @agents_reason is why it does not answer, or NULL if that is not known. */
char *guest_link_trouble(const struct guest_link *link, const char *agents_reason);

#endif
