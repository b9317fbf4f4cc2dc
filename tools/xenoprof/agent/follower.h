/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows this guest's processes through one invitation, and puts into a stream
 * what is needed to name its samples.  The agent and a guest's own recording
 * differ only in where that stream leads.
 */
#ifndef XENOPROF_AGENT_FOLLOWER_H
#define XENOPROF_AGENT_FOLLOWER_H

#include "agent/driver.h"
#include "session/records.h"

/* The guest's own key in that stream. */
#define OWN_KEY 1

/* How often to step.  Xen keeps a guest's samples for much longer. */
#define FOLLOW_INTERVAL_MS 200

/* Below this rate it will do to step rarely, unless someone waits. */
#define LOW_RATE 100
#define SLOW_FOLLOW_INTERVAL_MS 1000

struct follower_options {
	int driver;
	struct stream *stream;
	bool sends_rules; /* While the terms ask for them. */
	uint64_t epoch_ns; /* Times in the stream count from this one of Xen's. */
	void (*visit)(void *context, const struct sample *sample); /* It may be NULL. */
	void *context;
};

/* Joins the recording, until the driver is closed. */
struct follower *follower_create(const struct follower_options *options, GError **error);
void follower_destroy(struct follower *follower);

typedef struct follower Follower;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Follower, follower_destroy)

struct progress {
	uint32_t flags, rate; /* Of the present terms. */
	uint64_t time_ns; /* All that samples up to now need has been put. */
	uint64_t missed; /* Samples that were overwritten before they were read, in all. */
};

/* Returns false once the invitation has ended.  With @is_last, it holds nothing back. */
bool follower_step(struct follower *follower, bool is_last, struct progress *progress);

#endif
