/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A command's subscription: it gets a snapshot of what is running, and then chunks of records. */
#ifndef XENOPROF_SUBSCRIBER_SUBSCRIBER_H
#define XENOPROF_SUBSCRIBER_SUBSCRIBER_H

#include "recorder/request.h"
#include "session/info.h"
#include "session/writer.h"
#include "subscriber/connection.h"

/* Sessions can overlap: one waits for its last symbols while the next has begun. */
struct subscriber_ops {
	/* Returns where the session's records go.  May add to @info, which is the first record. */
	struct sink *(*begin)(void *context, struct session_info *info, GError **error);

	/* All other operations may be NULL.  sync() and end() may describe the file in @file. */
	bool (*sync)(void *context, struct sink *sink, json_t *file, GError **error);
	bool (*end)(void *context, struct sink *sink, json_t *file, GError **error);

	/* Called after each chunk. */
	bool (*check)(void *context, struct sink *sink, GError **error);

	/* Called once a session has its name, and the invited guests have answered. */
	void (*announce)(void *context, const json_t *status);

	/* The last call for each session, ended or not. */
	void (*release)(void *context, struct sink *sink);
};

struct subscriber {
	struct connection *connection;
	const struct subscriber_ops *ops;
	void *context;
	GHashTable *sinks; /* By the session's number. */
	GBytes *packed; /* For the next chunk, or NULL. */
	size_t unpacked_size;

	json_t *status; /* The latest status from the recorder, or NULL. */
	int64_t began_us;
	bool is_ready, has_asked_to_end, has_ended;
	bool source_gave_way;
};

/*
 * Takes ownership of @connection, or opens one if it is NULL.  Returns once sampling runs, and
 * gives up if @stop_fd is readable before then.  @stop_fd may be -1, and @ops may be NULL for a
 * meter.
 */
struct subscriber *subscribe(struct connection *connection, const struct request *request,
			     const struct subscriber_ops *ops, void *context, int stop_fd,
			     GError **error);

/* @failure, if not NULL, goes to any "stop" that waits.  A running subscription is dropped. */
void subscriber_leave(struct subscriber *subscriber, const GError *failure);

static inline void subscriber_destroy(struct subscriber *subscriber)
{
	subscriber_leave(subscriber, NULL);
}

typedef struct subscriber Subscriber;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Subscriber, subscriber_destroy)

/* Takes one packet, or waits for @timeout_ms.  Once @stop_fd is readable, it asks for the end. */
enum wait_result subscriber_step(struct subscriber *subscriber, int stop_fd, int timeout_ms,
				 GError **error);

/* Handles packets until the subscription has ended. */
bool subscriber_run(struct subscriber *subscriber, int stop_fd, GError **error);

/* These only send the request, and return at once. */
void subscriber_cut(struct subscriber *subscriber);
void subscriber_end(struct subscriber *subscriber);

/* For a meter: what was counted since the last reading.  See recorder/meter.h. */
struct received_reading *subscriber_read(struct subscriber *subscriber, GError **error);

static inline bool has_lost_recorder(const struct subscriber *subscriber)
{
	return subscriber->connection->has_lost_recorder;
}

/* Whether the recorder has died, but not so soon after subscribing that a new one would die too. */
bool is_worth_resubscribing(const struct subscriber *subscriber);

#endif
