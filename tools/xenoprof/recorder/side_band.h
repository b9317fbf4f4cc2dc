/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Decodes what an active guest's agent sends: session records, split into pieces of any size.  Each
 * record is checked, and added to what is known of that guest.
 */
#ifndef XENOPROF_RECORDER_SIDE_BAND_H
#define XENOPROF_RECORDER_SIDE_BAND_H

#include "recorder/kernel.h"
#include "recorder/provider.h"
#include "session/model.h"

/* @is_trusted is for our own domain, whose paths can be opened here. */
struct side_band *side_band_create(const struct domain *domain, bool is_trusted, uint64_t now_ns);
void side_band_destroy(struct side_band *band);

/* @is_first marks the first piece from an agent. */
void side_band_receive(struct side_band *band, struct cursor piece, bool is_first, uint64_t now_ns);

/* Call when the agent has gone.  Processes are unknown after its last progress record. */
void side_band_end(struct side_band *band);

/* Forgets the processes that no sample can still need. */
void side_band_prune(struct side_band *band, uint64_t now_ns);

/* Whether the guest has used up half of any limit, or its messages are no longer read. */
bool side_band_is_near_limit(const struct side_band *band);

struct agent_state {
	struct provider provider;
	const char *fault; /* Why the agent's messages are no longer read, or NULL. */
	struct kernel kernel; /* As the agent reports it, if it was asked to. */
};

const struct agent_state *side_band_state(const struct side_band *band);

#endif
