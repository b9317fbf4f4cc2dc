/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One session of one subscriber: its part of the batches, as records on the subscriber's channel.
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
	uint64_t subjects_version;
	uint32_t last_key;
	struct totals retired; /* Of the domains that have gone. */
	GPtrArray *warnings;

	/* It has the batches from the first up to the second. */
	struct boundary from, until;
	uint64_t deadline_ns; /* Or TIME_FOREVER. */
	uint64_t end_batch, end_ns; /* Where it ended; the first is UINT64_MAX until then. */
	bool is_waited_for; /* By "dump". */

	struct flush_clock clock; /* As of the last batch that it had. */
	double ticks;
	struct vcpu_tally vcpu_tally;
	uint64_t flushed_ns; /* That clock's time at the last flush. */
	uint64_t next_batch, taken_ns; /* Of those that have been passed on, to it or not. */
	struct share share; /* Of the batch that is being passed on. */
};

/* It finds its domains and begins to read their symbols, but tells nothing yet. */
struct tap *tap_create(struct session_setup setup, struct channel *channel, uint32_t number);
void tap_destroy(struct tap *tap);

/* Whether the user's files have been held against the kernels.  The error is that one misfits. */
bool tap_check_files(struct tap *tap, GError **misfit);

/* @clocks are of the boundary.  It begins paused. */
void tap_begin(struct tap *tap, struct boundary at, struct clocks clocks, uint32_t cpus);

/* All batches before @at must have been passed on. */
void tap_resume(struct tap *tap, struct boundary at);
void tap_pause(struct tap *tap, struct boundary at);
void tap_end(struct tap *tap, struct boundary at);

void tap_warn(struct tap *tap, const char *text);

/* Adds what it asks of each domain to that subject's needs. */
void tap_state_needs(struct tap *tap);

/* Whether the batch had better wait a moment for an agent. */
bool tap_holds_back(const struct tap *tap, const struct batch *batch);

/* For each batch: the first, then the second and third for each yield, and the last. */
void tap_open_batch(struct tap *tap, const struct batch *batch);
void tap_take(struct tap *tap, uint32_t key, struct records records);
void tap_gain(struct tap *tap, const struct batch *batch, const struct yield *yield);
void tap_close_batch(struct tap *tap, const struct batch *batch);

/* Tells what has become known since.  Returns whether there is more to do at once. */
bool tap_work(struct tap *tap, uint64_t now_ns);

/* Sends all so far, with the counts and the clock. */
void tap_flush(struct tap *tap);

/* The backend's time of the oldest sample that it may not have sent. */
uint64_t tap_unsent_since(const struct tap *tap);

/* Whether all samples before @at have been told of, as far as they can be. */
bool tap_catch_up(struct tap *tap, struct boundary at, uint64_t now_ns);

/* Once it has ended and caught up.  Without @is_complete, the session says that it was cut short.
 */
void tap_finish(struct tap *tap, bool is_complete);

bool tap_awaits_inspection(const struct tap *tap);
bool tap_awaits_answer(const struct tap *tap);
struct totals tap_totals(const struct tap *tap);

/* Appends its warnings, and one for each invited guest that is not taking part. */
void tap_add_warnings(const struct tap *tap, GPtrArray *warnings);

#endif
