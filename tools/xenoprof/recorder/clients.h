/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The commands that are connected to the recorder, and what they ask of it. */
#ifndef XENOPROF_RECORDER_CLIENTS_H
#define XENOPROF_RECORDER_CLIENTS_H

#include "recorder/delivery.h"

struct client {
	struct channel channel;
	pid_t pid;
	struct subscription *subscription; /* If it is a subscriber. */
	bool guards; /* It changes Xen by itself, and may be killed. */

	/* A request that waits for subscribers. */
	enum { WAITS_FOR_NOTHING, WAITS_FOR_DUMP, WAITS_FOR_END } waits;
	struct subscription *awaited;
};

struct clients {
	struct arbiter *arbiter;
	struct delivery *delivery;
	GPtrArray *all;
	int64_t clean_up_until_us; /* A guard's files may be closed a moment after its socket. */
};

/* Takes @fd. */
void clients_add(struct clients *clients, int fd);
void clients_remove(struct clients *clients, size_t index);

static inline struct client *client_at(const struct clients *clients, size_t i)
{
	return clients->all->pdata[i];
}

/* Acts on the packets that have come, and removes the clients that have gone. */
void clients_serve(struct clients *clients);

/* Answers those whose work is done.  Returns whether any still wait. */
bool clients_answer(struct clients *clients);

#endif
