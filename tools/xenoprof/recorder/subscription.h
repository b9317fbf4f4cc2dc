/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One subscriber, as the recorder has it: what it asked for, and its sessions or its meter. */
#ifndef XENOPROF_RECORDER_SUBSCRIPTION_H
#define XENOPROF_RECORDER_SUBSCRIPTION_H

#include "recorder/meter.h"
#include "recorder/sampler.h"
#include "recorder/tap.h"

enum subscription_state {
	IS_LOADING, /* The user's files. */
	IS_QUEUED, /* One is admitted at a time. */
	AWAITS_NAMES,
	CHECKS_FILES,
	IS_RUNNING, /* It holds its source and events, even while it is paused. */
	IS_ENDING, /* Its last sessions wait for symbols. */
	IS_OVER,
};

struct subscription {
	struct channel *channel;
	pid_t pid;
	struct request *request;
	enum subscription_state state;
	enum ending ending;

	struct file_loader *loader;
	struct symbol_choices *choices;
	struct demand *demand;
	struct selection *selection;
	bool is_paused;
	uint64_t deadline_ns; /* Or TIME_FOREVER. */

	struct meter *meter;
	GPtrArray *taps; /* The last is the present session, and any others have ended. */
	uint32_t nr_sessions;
	const struct source
		*failed_source; /* The one before the present, until that has been told. */

	bool is_ready; /* The subscriber has been told so of the present session. */
	uint32_t syncs_asked, syncs_done, naming_sync;
	struct boundary dump; /* While its present session is waited for. */
	json_t *file; /* What the subscriber has said of it. */
	json_t *last_status;
};

/* Takes @request. */
struct subscription *subscription_create(struct channel *channel, pid_t pid,
					 struct request *request);
void subscription_destroy(struct subscription *subscription);

static inline struct tap *tap_at(const struct subscription *subscription, size_t i)
{
	return subscription->taps->pdata[i];
}

/* Or NULL. */
static inline struct tap *present_tap(const struct subscription *subscription)
{
	return subscription->taps->len ? tap_at(subscription, subscription->taps->len - 1) : NULL;
}

static inline bool is_being_admitted(const struct subscription *subscription)
{
	return subscription->state == AWAITS_NAMES || subscription->state == CHECKS_FILES;
}

/* For one that is being admitted, so that it chooses its source anew. */
void subscription_requeue(struct subscription *subscription);

/* Makes its next session, for the present demand. */
void subscription_prepare(struct subscription *subscription, struct subjects *subjects);

/* That session begins, and the one before it ends. */
void subscription_begin(struct subscription *subscription, const struct sampler *sampler,
			struct boundary at);

/* Its sessions end at @at, and are completed in time. */
void subscription_end(struct subscription *subscription, struct boundary at, enum ending ending);

/* It ends at once, with what it has.  Takes @failure. */
void subscription_fail(struct subscription *subscription, GError *failure);

/* All samples before @at are to go to its disk, with their symbols. */
void subscription_dump(struct subscription *subscription, struct boundary at);
bool subscription_is_dumping(const struct subscription *subscription);

/* Takes @file. */
void subscription_note_synced(struct subscription *subscription, uint32_t sync, json_t *file);

/* How old a sample may get before it is sent, and how often it needs a drain. */
uint64_t subscription_flush_ns(const struct subscription *subscription);
uint64_t subscription_cycle_ns(const struct subscription *subscription);

enum pace { CAN_SLEEP, IS_WAITING, IS_BUSY };

/* Sends what is due.  The next chance for that comes at @next_ns. */
enum pace subscription_work(struct subscription *subscription, const struct sampler *sampler,
			    uint64_t next_ns);

/* As "xenoprof status --format json" shows it. */
json_t *subscription_status(const struct subscription *subscription, const struct sampler *sampler);

#endif
