/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The session's buffers, and which domain has which.
 *
 * A new domain's buffer is allocated in the background while the domain is
 * being built, and nothing waits for that.  Until it is there, the domain's
 * samples count as unattached.  The collector sees it once the domain has run.
 */

#ifndef PROFILER_DOMAINS_H
#define PROFILER_DOMAINS_H

#include "buffer.h"

/*
 * Both are there while the session is open, and are written under its lock.
 * A reader that has not got that keeps interrupts off, or is an NMI.
 */
extern struct prof_buffer **prof_buffers; /* By domid, up to DOMID_IDLE. */
extern struct prof_buffer *prof_unattached;

/* The rest is called with the lock held.  -ERESTART asks to be called again. */
int prof_domains_open(unsigned int ring_pages);
int prof_domains_close(void);

/* At each heartbeat. */
void prof_domains_watch(void);

/* Catches up with domains that came and went.  Returns whether there is more.
 */
bool prof_domains_step(void);

/* For the operations of these names, in an open session. */
int prof_domains_attach(domid_t domid, unsigned int ring_pages);
int prof_domains_resize(domid_t domid, unsigned int ring_pages);
int prof_domains_invite(struct xenoprof2_invite *invite);
int prof_domains_withdraw(uint64_t id);

int prof_domains_release(uint64_t id);

/* The first buffer whose id is at least @id, or NULL. */
struct prof_buffer *prof_domains_find(uint64_t id);

/* The buffer with the next higher id, or NULL. */
struct prof_buffer *prof_domains_next(const struct prof_buffer *buffer);

#endif /* PROFILER_DOMAINS_H */
