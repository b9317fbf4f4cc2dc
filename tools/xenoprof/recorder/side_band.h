/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What an active guest's agent sends: a session's records, in pieces of any size.  Each is
 * checked, and added to what is known of that guest.
 */
#ifndef XENOPROF_RECORDER_SIDE_BAND_H
#define XENOPROF_RECORDER_SIDE_BAND_H

#include "recorder/kernel.h"
#include "session/model.h"

/* Of the symbols and rules that one guest may send in one invitation. */
#define MAX_SIDE_BAND_BYTES (128 << 20)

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
	bool is_open; /* An agent is speaking, and more may come. */
	uint64_t told_until_ns;
	const char *fault; /* Why what it sends is no longer read, or NULL. */

	/* Of the latest agent.  No two have the same number, and it is 0 until one has spoken. */
	uint64_t number;
	struct process_table *processes;
	uint64_t symbols_version; /* It rises when a program gets symbols. */
	struct kernel kernel; /* As the agent sees it, if it was asked. */
};

const struct agent_state *side_band_state(const struct side_band *band);

/* Whether the agent is still to tell about samples up to @time_ns.  @agent may be NULL. */
static inline bool agent_is_behind(const struct agent_state *agent, uint64_t time_ns)
{
	return agent && agent->is_open && agent->told_until_ns < time_ns;
}

#endif
