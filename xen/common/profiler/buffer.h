/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A buffer holds one domain's rings.  It belongs to the session, and outlives
 * its domain until the collector has read it.
 *
 * The session's lock is held for each call.  Functions that allocate or free
 * memory drop the lock meanwhile, and handle at most one ring per call.
 */

#ifndef PROFILER_BUFFER_H
#define PROFILER_BUFFER_H

#include "pages.h"
#include "ring.h"
#include "vcpus.h"

struct prof_buffer {
    /* Under the session's lock. */
    struct list_head list;
    /* Holds a reference; NULL once the domain is dying. */
    struct domain *domain;
    struct prof_link *new_link;    /* A link still being allocated. */
    struct prof_buffer *successor; /* A resize still being allocated. */
    bool is_attaching; /* Only the attach hypercall allocates its pages. */
    bool is_too_large; /* Being freed, to retry with smaller rings. */
    bool is_allocated, is_closed;
    struct prof_vcpus *vcpus;

    /*
     * NULL unless the domain is invited.  Written under both the session's lock
     * and the domain's lock.
     */
    struct prof_link *link;

    /* Constant once is_allocated is set. */
    struct xenoprof2_buffer layout;
    unsigned int nr_pieces;
    struct prof_pages *pieces; /* The control blocks, and then each ring. */

    struct prof_ring rings[];
};

/* The new buffer has no pages until prof_buffer_allocate() adds them. */
struct prof_buffer *prof_buffer_create(unsigned int nr_rings,
                                       unsigned int ring_pages, bool wanted);

/*
 * Returns -ERESTART until the buffer has all its pages.  Rings are halved until
 * they fit.  Returns -ENOMEM if not even the control blocks fit.
 */
int prof_buffer_allocate(struct prof_buffer *buffer);

/* Tell the consumer that nothing more will be written. */
void prof_buffer_close(struct prof_buffer *buffer);

/* @buffer must be on no list, and unreachable from NMIs.  It may be NULL. */
void prof_buffer_discard(struct prof_buffer *buffer);

/* Frees one piece of a discarded buffer.  Returns false if none was left. */
bool prof_buffer_reap(void);

#endif /* PROFILER_BUFFER_H */
