/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A buffer holds one domain's rings.  It belongs to the session, and outlives
 * its domain until the collector has read it.
 *
 * The session's lock is held for each call.  Those that allocate or free drop
 * it meanwhile, and do no more than one ring.
 */

#ifndef PROFILER_BUFFER_H
#define PROFILER_BUFFER_H

#include "pages.h"
#include "ring.h"
#include "vcpus.h"

struct prof_buffer {
    /* Under the session's lock. */
    struct list_head list;
    struct domain *domain;      /* Holds a reference; NULL once it is dying. */
    struct prof_link *new_link; /* While that is being allocated. */
    struct prof_buffer *successor; /* Likewise, for a resize. */
    bool is_attaching;             /* A hypercall fills it, and no one else. */
    bool is_too_large;             /* It is being emptied, for smaller rings. */
    bool is_allocated, is_closed;
    struct prof_vcpus *vcpus;

    /* If it is invited.  Written under both the session's and its domain's. */
    struct prof_link *link;

    /* Constant once it is full. */
    struct xenoprof2_buffer layout;
    unsigned int nr_pieces;
    struct prof_pages *pieces; /* The control blocks, and then each ring. */

    struct prof_ring rings[];
};

/* It has no pages yet. */
struct prof_buffer *prof_buffer_create(unsigned int nr_rings,
                                       unsigned int ring_pages, bool wanted);

/*
 * -ERESTART until it has all its pages.  Rings are halved until they fit, and
 * it gives -ENOMEM if not even none do.
 */
int prof_buffer_allocate(struct prof_buffer *buffer);

/* Tell the consumer that nothing more will be written. */
void prof_buffer_close(struct prof_buffer *buffer);

/* It must be on no list, and out of every NMI's reach.  NULL will do. */
void prof_buffer_discard(struct prof_buffer *buffer);

/* Frees a piece of what was discarded.  Returns false if there was none. */
bool prof_buffer_reap(void);

#endif /* PROFILER_BUFFER_H */
