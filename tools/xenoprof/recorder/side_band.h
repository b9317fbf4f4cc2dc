/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What an active guest's agent sends: a session's records, in pieces of any size.  Each is
 * checked, and added to what is known of that guest.
 */
#ifndef XENOPROF_RECORDER_SIDE_BAND_H
#define XENOPROF_RECORDER_SIDE_BAND_H

#include "recorder/kernel.h"
#include "recorder/provider.h"
#include "session/model.h"

/* With @is_trusted it is this very domain, so its paths are ours. */
struct side_band *side_band_create(const struct domain *domain, bool is_trusted, uint64_t now_ns);
void side_band_destroy(struct side_band *band);

/* @is_first marks the first piece from an agent. */
void side_band_receive(struct side_band *band, struct cursor piece, bool is_first, uint64_t now_ns);

/* The agent has gone, so nothing is known from its last word on. */
void side_band_end(struct side_band *band);

/* Forgets the processes that no sample can still need. */
void side_band_prune(struct side_band *band, uint64_t now_ns);

/* Whether it has used up half of any allowance, or is no longer read. */
bool side_band_is_worn(const struct side_band *band);

struct agent_state {
	struct provider provider;
	const char *fault; /* Why what it sends is no longer read, or NULL. */
	struct kernel kernel; /* As the agent sees it, if it was asked. */
};

const struct agent_state *side_band_state(const struct side_band *band);

#endif
