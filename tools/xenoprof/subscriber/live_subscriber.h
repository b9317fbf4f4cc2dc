/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A subscriber whose one session has no file, and is read an interval at a time. */
#ifndef XENOPROF_SUBSCRIBER_LIVE_SUBSCRIBER_H
#define XENOPROF_SUBSCRIBER_LIVE_SUBSCRIBER_H

#include "session/live.h"
#include "subscriber/subscriber.h"

/* The request needs REQUEST_ENDS_WITH_SOURCE, as @live cannot take a second session. */
struct subscriber *subscribe_live(const struct request *request, struct live *live, int stop_fd,
				  GError **error);

/* Until it has ended, or @stop_fd is readable.  Unlike a file, it has no end that is worth a wait.
 */
bool follow_live(struct subscriber *subscriber, int stop_fd, GError **error);

#endif
