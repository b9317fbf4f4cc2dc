/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The real recorder in a thread, on any backends, with subscribers that write files. */
#ifndef XENOPROF_TESTS_UNIT_RIG_H
#define XENOPROF_TESTS_UNIT_RIG_H

#include "recorder/platform.h"
#include "subscriber/subscriber.h"

struct rig {
	char *dir;
	int listener;
	GThread *thread;
	struct connection *keeper; /* The recorder lasts as long as this. */
};

struct rig *rig_create(struct platform *platform);

/* Deletes the sessions too. */
void rig_destroy(struct rig *rig);

/* Returns the status, once the recorder has drained the backend and delivered every batch. */
json_t *rig_ask(struct rig *rig, enum packet_type type, const char *command);

/* A subscriber whose sessions are NAME-1, NAME-2 and so on, where NAME is the request's command. */
struct client_files {
	struct rig *rig;
	const char *name;
	unsigned int nr_sessions;
	struct subscriber *subscriber;
};

/* The request gets the source "auto" and the default rate, unless it has its own. */
bool rig_subscribe(struct client_files *client, struct rig *rig, struct request request,
		   GError **error);

/* Handles the packets that have arrived. */
void rig_read(struct client_files *client);

/* Completes the client's sessions, and unsubscribes. */
void rig_end(struct client_files *client);

#endif
