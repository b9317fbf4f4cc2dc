/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The commands that are connected to the recorder, and what they ask of it. */
#ifndef XENOPROF_RECORDER_CLIENTS_H
#define XENOPROF_RECORDER_CLIENTS_H

#include "recorder/delivery.h"

struct client {
	struct channel channel;
	pid_t pid;
	struct subscription *subscription; /* NULL unless the client is a subscriber. */
	bool guards; /* The client changes Xen itself, so clean up if it is killed. */

	/* A request that waits for subscribers. */
	enum { WAITS_FOR_NOTHING, WAITS_FOR_DUMP, WAITS_FOR_END } waits;
	struct subscription *awaited;
};

struct clients {
	struct arbiter *arbiter;
	struct delivery *delivery;
	GPtrArray *all;
	/*
	 * A dying client's Xen handles may close a moment after its socket, so keep cleaning up
	 * until then.
	 */
	int64_t clean_up_until_us;
};

/* Takes ownership of @fd. */
void clients_add(struct clients *clients, int fd);
void clients_remove(struct clients *clients, size_t index);

static inline struct client *client_at(const struct clients *clients, size_t i)
{
	return clients->all->pdata[i];
}

/* Acts on the packets that have come, and removes the clients that have gone. */
void clients_serve(struct clients *clients);

/* Answers the clients whose requests are complete.  Returns whether any client still waits. */
bool clients_answer(struct clients *clients);

#endif
