/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A command's connection to the recorder, which is started if none runs. */
#ifndef XENOPROF_SUBSCRIBER_CONNECTION_H
#define XENOPROF_SUBSCRIBER_CONNECTION_H

#include "recorder/channel.h"
#include "recorder/survey.h"

struct connection {
	struct channel channel;
	bool has_lost_recorder;
};

/* Without @starts_recorder, returns NULL and no error if no recorder runs. */
struct connection *connection_open(bool starts_recorder, GError **error);

/* Connects to a recorder at the other end of @fd, and takes ownership of @fd. */
struct connection *connection_from_fd(int fd, GError **error);

void connection_close(struct connection *connection);
typedef struct connection Connection;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Connection, connection_close)

enum wait_result { GOT_PACKET, GOT_STOP, GOT_NOTHING, GOT_FAILURE };

/*
 * Sends what is queued, and waits for a packet, for @stop_fd to be readable, or for @timeout_ms.
 * @stop_fd and @timeout_ms may be -1.  A refusal by the recorder is a failure, and so is its death.
 */
enum wait_result connection_wait(struct connection *connection, int stop_fd, int timeout_ms,
				 struct packet *packet_ret, GError **error);

/* Waits for a packet that the recorder is due to send.  Fails if its process has been stopped. */
bool connection_await(struct connection *connection, struct packet *packet_ret, GError **error);

/* One request, and its answer.  @text may be NULL. */
json_t *connection_ask(struct connection *connection, enum packet_type type, uint32_t argument,
		       const char *text, GError **error);

struct survey *connection_survey(struct connection *connection, bool tries_counters,
				 GError **error);

/* While this connection is open, the recorder will clean up Xen if this process is killed. */
struct connection *connection_open_guard(GError **error);

/* Has a recorder undo what a xenoprof that was killed has left in Xen. */
void clean_up_xen(void);

#endif
