/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The session's buffers, and which domain has which.
 *
 * A new domain's buffer is allocated in the background while the domain is
 * being built, and nothing waits for the allocation.  Until it is complete, the
 * domain's samples count as unattached.  The collector sees the buffer once the
 * domain has run.
 */

#ifndef PROFILER_DOMAINS_H
#define PROFILER_DOMAINS_H

#include "buffer.h"

/*
 * The table and the unattached buffer exist while the session is open, and are
 * written under its lock.  A reader without the lock must have interrupts off,
 * or be in an NMI.
 */
extern struct prof_buffer **prof_buffers; /* By domid, up to DOMID_IDLE. */
extern struct prof_buffer *prof_unattached;

/* The session's lock is held for each call.  On -ERESTART, call again. */
int prof_domains_open(unsigned int ring_pages);
int prof_domains_close(void);

/* Called at each heartbeat. */
void prof_domains_watch(void);

/*
 * Does one step of the work for domains that were created or have died.
 * Returns whether more work remains.
 */
bool prof_domains_step(void);

/* The hypercall operations of the same names.  The session must be open. */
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
