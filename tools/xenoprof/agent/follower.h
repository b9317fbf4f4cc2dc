/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows this guest's processes during one invitation, and writes to a stream what is needed to
 * name the guest's samples.  The agent sends that stream to dom0; a guest's own recording stores
 * it.
 */
#ifndef XENOPROF_AGENT_FOLLOWER_H
#define XENOPROF_AGENT_FOLLOWER_H

#include "agent/driver.h"
#include "session/records.h"

/* The guest's own domain key in the stream. */
#define OWN_KEY 1

/* How often to call follower_step().  Xen keeps a guest's samples for much longer. */
#define FOLLOW_INTERVAL_MS 200

/* Below this sampling rate the slow interval is enough, unless dom0 is waiting. */
#define LOW_RATE 100
#define SLOW_FOLLOW_INTERVAL_MS 1000

struct follower_options {
	int driver;
	struct stream *stream;
	bool sends_rules; /* While the invitation asks for unwind rules. */
	uint64_t epoch_ns; /* Times in the stream count from this time on Xen's clock. */
	void (*visit)(void *context, const struct sample *sample); /* Optional. */
	void *context;
};

/* Joins the recording, until the driver is closed. */
struct follower *follower_create(const struct follower_options *options, GError **error);
void follower_destroy(struct follower *follower);

typedef struct follower Follower;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Follower, follower_destroy)

struct progress {
	uint32_t flags, rate; /* From the current invitation. */
	uint64_t time_ns; /* The stream has everything that samples up to this time need. */
	uint64_t missed; /* The total of samples that were overwritten before they were read. */
};

/* Returns false once the invitation has ended.  With @is_last, nothing is deferred. */
bool follower_step(struct follower *follower, bool is_last, struct progress *progress);

#endif
