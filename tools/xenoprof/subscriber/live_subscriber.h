/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A subscriber whose one session has no file, and is read an interval at a time. */
#ifndef XENOPROF_SUBSCRIBER_LIVE_SUBSCRIBER_H
#define XENOPROF_SUBSCRIBER_LIVE_SUBSCRIBER_H

#include "session/live.h"
#include "subscriber/subscriber.h"

/* The request needs REQUEST_ENDS_WITH_SOURCE, as @live cannot take a second session. */
struct subscriber *subscribe_live(const struct request *request, struct live *live, int stop_fd,
				  GError **error);

/*
 * Runs until the subscription ends, or @stop_fd is readable.  Unlike a file, a live session is not
 * worth completing.
 */
bool follow_live(struct subscriber *subscriber, int stop_fd, GError **error);

#endif
