/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A command's way to the recorder, which it starts if none runs. */
#ifndef XENOPROF_SUBSCRIBER_CONNECTION_H
#define XENOPROF_SUBSCRIBER_CONNECTION_H

#include "recorder/channel.h"
#include "recorder/survey.h"

struct connection {
	struct channel channel;
	bool has_lost_recorder;
};

/* Without @starts_recorder it gives NULL, and no error, if none runs. */
struct connection *connection_open(bool starts_recorder, GError **error);

/* To a recorder at the other end of @fd, which it takes. */
struct connection *connection_from_fd(int fd, GError **error);

void connection_close(struct connection *connection);
typedef struct connection Connection;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Connection, connection_close)

enum wait_result { GOT_PACKET, GOT_STOP, GOT_NOTHING, GOT_FAILURE };

/*
 * Sends what is queued, and waits for a packet, for @stop_fd to be readable, or for @timeout_ms.
 * Each of those may be -1.  A refusal by the recorder is a failure, and so is its death.
 */
enum wait_result connection_wait(struct connection *connection, int stop_fd, int timeout_ms,
				 struct packet *packet_ret, GError **error);

/* For a packet that the recorder owes.  It fails if the recorder has been stopped. */
bool connection_await(struct connection *connection, struct packet *packet_ret, GError **error);

/* One request, and its answer.  @text may be NULL. */
json_t *connection_ask(struct connection *connection, enum packet_type type, uint32_t argument,
		       const char *text, GError **error);

struct survey *connection_survey(struct connection *connection, bool tries_counters,
				 GError **error);

/* While it is open, the recorder stands by to undo what this process leaves in Xen if it is killed.
 */
struct connection *connection_open_guard(GError **error);

/* Has a recorder undo what a xenoprof that was killed has left in Xen. */
void clean_up_xen(void);

#endif
