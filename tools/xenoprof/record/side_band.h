/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What an active guest's agent sends: a session's records, in pieces of any
 * size.  Each is checked, and put into the session as one of that domain's own.
 */
#ifndef XENOPROF_RECORD_SIDE_BAND_H
#define XENOPROF_RECORD_SIDE_BAND_H

#include "record/kernel_code.h"
#include "session/records.h"

/* Of the symbols and rules that one guest may send in a session. */
#define MAX_SIDE_BAND_BYTES (128 << 20)

struct side_band_options {
	struct stream *stream;
	const struct domain *domain;
	struct kernel_code *kernel;
	bool is_trusted; /* It is this very domain, so its paths are ours. */
};

struct side_band *side_band_create(const struct side_band_options *options);
void side_band_destroy(struct side_band *band);

/* @is_first marks the first piece from an agent.  @now_ns is the session's time. */
void side_band_receive(struct side_band *band, struct cursor piece, bool is_first, uint64_t now_ns);

/* The agent has gone, so nothing is known from its last word on. */
void side_band_end(struct side_band *band);

struct side_band_state {
	bool has_spoken; /* In this session. */
	bool is_open; /* An agent is speaking, and more may come. */
	uint64_t told_until_ns;
	const char *fault; /* Why what it sends is no longer read, or NULL. */
	bool wants_kernel; /* The caller sets this one. */
	struct process_table *processes;
};

struct side_band_state *side_band_state(struct side_band *band);

#endif
