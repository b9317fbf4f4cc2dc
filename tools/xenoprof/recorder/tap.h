/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A tap produces one session for one subscriber, from the batches that all subscribers share.  It
 * thins the samples to the subscriber's rate and domains, unwinds their stacks, adds the symbols
 * and processes that they hit, and sends the result as session records on the subscriber's channel.
 * The work for each domain is in member.h.
 */
#ifndef XENOPROF_RECORDER_TAP_H
#define XENOPROF_RECORDER_TAP_H

#include "recorder/channel.h"
#include "recorder/member.h"
#include "recorder/vcpu_tally.h"

struct tap {
	struct sink sink;
	struct session_setup setup;
	struct channel *channel;
	uint32_t number; /* Among the subscriber's sessions. */
	GPtrArray *members;
	uint64_t domains_version;
	uint32_t last_key;
	struct totals retired; /* The totals of the domains that have gone. */
	GPtrArray *warnings;

	/* The session gets the batches from the boundary "from" up to the boundary "until". */
	struct boundary from, until;
	uint64_t deadline_ns; /* Or TIME_FOREVER. */
	/* Where the session ended; end_batch is UINT64_MAX until then. */
	uint64_t end_batch, end_ns;
	bool is_waited_for; /* By "dump". */

	struct flush_clock clock; /* As of the session's last batch. */
	double ticks;
	struct vcpu_tally vcpu_tally;
	uint64_t flushed_ns; /* clock.time_ns at the last flush. */
	/* How far delivery has got, counting the batches that this session skipped. */
	uint64_t next_batch, taken_ns;
	struct share share; /* The session's share of the batch being delivered. */
};

/* Finds the session's domains and begins to read their symbols, but sends nothing yet. */
struct tap *tap_create(struct session_setup setup, struct channel *channel, uint32_t number);
void tap_destroy(struct tap *tap);

/*
 * Whether the user's files have been checked against the kernels.  Sets @mismatch if one differs.
 */
bool tap_check_files(struct tap *tap, GError **mismatch);

/* @clocks are as of the boundary @at.  The session begins paused. */
void tap_begin(struct tap *tap, struct boundary at, struct clocks clocks, uint32_t cpus);

/* All batches before @at must have been passed on. */
void tap_resume(struct tap *tap, struct boundary at);
void tap_pause(struct tap *tap, struct boundary at);
void tap_end(struct tap *tap, struct boundary at);

void tap_warn(struct tap *tap, const char *text);

/* Adds what the session asks of each domain to that domain's struct needs. */
void tap_state_needs(struct tap *tap);

/* Whether the batch should wait a moment for an agent. */
bool tap_holds_back(const struct tap *tap, const struct batch *batch);

/*
 * For each batch, call tap_open_batch(), then tap_take() and tap_add_counts() for each delta, and
 * then tap_close_batch().
 */
void tap_open_batch(struct tap *tap, const struct batch *batch);
void tap_take(struct tap *tap, uint32_t key, struct records records);
void tap_add_counts(struct tap *tap, const struct batch *batch, const struct domain_delta *delta);
void tap_close_batch(struct tap *tap, const struct batch *batch);

/* Sends what has become known since the last call.  Returns whether there is more to do at once. */
bool tap_work(struct tap *tap, uint64_t now_ns);

/* Sends all records so far, with the counts and the clock. */
void tap_flush(struct tap *tap);

/* The backend's time of the oldest sample that may be unsent, or TIME_FOREVER. */
uint64_t tap_unsent_since(const struct tap *tap);

/* Whether the symbols, stacks and processes of all samples before @at are sent, as far as known. */
bool tap_catch_up(struct tap *tap, struct boundary at, uint64_t now_ns);

/*
 * Call once the tap has ended and caught up.  Without @is_complete, the session is marked as cut
 * short.
 */
void tap_finish(struct tap *tap, bool is_complete);

bool tap_awaits_inspection(const struct tap *tap);
bool tap_awaits_answer(const struct tap *tap);
struct totals tap_totals(const struct tap *tap);

/* Appends the session's warnings, and one for each invited guest that is not taking part. */
void tap_add_warnings(const struct tap *tap, GPtrArray *warnings);

#endif
