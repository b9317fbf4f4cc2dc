/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder's state for one subscriber: what it asked for, and its sessions or its meter. */
#ifndef XENOPROF_RECORDER_SUBSCRIPTION_H
#define XENOPROF_RECORDER_SUBSCRIPTION_H

#include "recorder/meter.h"
#include "recorder/sampler.h"
#include "recorder/tap.h"

enum subscription_state {
	IS_LOADING, /* The user's symbol files are being opened. */
	IS_QUEUED, /* Subscriptions are admitted one at a time. */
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
	GPtrArray *taps; /* The last is the current session, and any others have ended. */
	uint32_t nr_sessions;
	/* The source that was replaced, until the new session has been warned of it. */
	const struct source *failed_source;

	bool is_ready; /* PACKET_READY has been sent for the current session. */
	uint32_t syncs_asked, syncs_done, naming_sync;
	struct boundary dump; /* Valid while "dump" waits for the current session. */
	json_t *file; /* The subscriber's description of the current session's file. */
	json_t *last_status;
};

/* Takes ownership of @request. */
struct subscription *subscription_create(struct channel *channel, pid_t pid,
					 struct request *request);
void subscription_destroy(struct subscription *subscription);

static inline struct tap *tap_at(const struct subscription *subscription, size_t i)
{
	return subscription->taps->pdata[i];
}

/* The current session's tap, or NULL. */
static inline struct tap *present_tap(const struct subscription *subscription)
{
	return subscription->taps->len ? tap_at(subscription, subscription->taps->len - 1) : NULL;
}

static inline bool is_being_admitted(const struct subscription *subscription)
{
	return subscription->state == AWAITS_NAMES || subscription->state == CHECKS_FILES;
}

/* Sends a subscription that is being admitted back to the queue, to choose its source again. */
void subscription_requeue(struct subscription *subscription);

/* Creates the tap for the next session, with the current demand. */
void subscription_prepare(struct subscription *subscription, struct domain_table *domains);

/* Begins the prepared session at @at, and ends the previous one there. */
void subscription_begin(struct subscription *subscription, const struct sampler *sampler,
			struct boundary at);

/* Ends the sessions at @at.  subscription_work() completes them later. */
void subscription_end(struct subscription *subscription, struct boundary at, enum ending ending);

/* Ends the subscription at once, with what it has.  Takes ownership of @failure. */
void subscription_fail(struct subscription *subscription, GError *failure);

/* Has all samples before @at written to the subscriber's disk, with their symbols. */
void subscription_dump(struct subscription *subscription, struct boundary at);
bool subscription_is_dumping(const struct subscription *subscription);

/* Takes ownership of @file. */
void subscription_note_synced(struct subscription *subscription, uint32_t sync, json_t *file);

/* How old a sample may get before it is sent, and how often the subscription needs a drain. */
uint64_t subscription_flush_ns(const struct subscription *subscription);
uint64_t subscription_cycle_ns(const struct subscription *subscription);

enum work_state { CAN_SLEEP, IS_WAITING, IS_BUSY };

/* Sends what is due.  @next_ns is the time of the next drain, and so of the next chance to send. */
enum work_state subscription_work(struct subscription *subscription, const struct sampler *sampler,
				  uint64_t next_ns);

/* As "xenoprof status --format json" shows it. */
json_t *subscription_status(const struct subscription *subscription, const struct sampler *sampler);

#endif
