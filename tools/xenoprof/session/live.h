/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A session that has no file: a recorder feeds it, and it holds the samples of one
 * interval at a time.  It forgets them, and the domains, modules and processes that
 * have gone.  Only symbol tables and the names of processes stay.
 */
#ifndef XENOPROF_SESSION_LIVE_H
#define XENOPROF_SESSION_LIVE_H

#include "session/reader.h"
#include "session/writer.h"

struct live *live_create(uint64_t interval_ns);
void live_destroy(struct live *live);

/* Any thread may submit.  It waits while too much is unread. */
struct sink *live_sink(struct live *live);

/* From here on, what is submitted is dropped, so that nobody waits. */
void live_close(struct live *live);

/* Readable when live_advance() has something to read. */
int live_fd(const struct live *live);

/*
 * Returns true if the session now holds the next interval, with counts and times
 * that are of it alone.  Either way, pointers into the session end here.
 */
bool live_advance(struct live *live);

struct session *live_session(const struct live *live);

/* Of the interval's end. */
uint64_t live_time_ns(const struct live *live);

/* Whether this interval is the domain's last. */
bool live_has_ended(const struct live *live, const struct domain *domain);

#endif
