/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A session that has no file: a recorder feeds it, and it holds the samples of one interval at a
 * time.  It drops older samples, and the domains, modules and processes that have gone.  Only
 * symbol tables and the names of processes stay.
 */
#ifndef XENOPROF_SESSION_LIVE_H
#define XENOPROF_SESSION_LIVE_H

#include "session/reader.h"
#include "session/writer.h"

struct live *live_create(uint64_t interval_ns);
void live_destroy(struct live *live);

/* Any thread may submit records.  Submitting blocks while too much is unread. */
struct sink *live_sink(struct live *live);

/* After this, submitted records are dropped, so that no thread blocks. */
void live_close(struct live *live);

/* Readable when live_advance() has something to read. */
int live_fd(const struct live *live);

/*
 * Returns true if the session now holds the next interval, with the counts and times of that
 * interval alone.  Either way, it invalidates pointers into the session.
 */
bool live_advance(struct live *live);

struct session *live_session(const struct live *live);

/* The time of the interval's end. */
uint64_t live_time_ns(const struct live *live);

/* Whether this interval is the domain's last. */
bool live_has_ended(const struct live *live, const struct domain *domain);

#endif
