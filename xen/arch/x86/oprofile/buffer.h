/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A buffer holds one domain's rings.  It belongs to the session, and outlives
 * its domain until the collector has read it.
 */

#ifndef OPROFILE_BUFFER_H
#define OPROFILE_BUFFER_H

#include "pages.h"
#include "ring.h"

struct prof_buffer {
    /* Protected by the session's lock. */
    struct list_head list;
    struct domain *domain;  /* NULL once it is dying; holds no reference. */
    struct prof_link *link; /* If it is invited.  See link.h for the lock. */
    bool is_closed;

    /* Constant once the buffer is in use. */
    struct xenoprof2_buffer layout;
    struct prof_pages pages;

    struct prof_ring rings[];
};

unsigned long prof_pages_max(void);

/* Rings are halved until they fit.  Returns NULL if not even none do. */
struct prof_buffer *prof_buffer_create(unsigned int nr_rings,
                                       unsigned int ring_pages, bool wanted);
void prof_buffer_destroy(struct prof_buffer *buffer);

/* Tell the consumer that nothing more will be written. */
void prof_buffer_close(struct prof_buffer *buffer);

#endif /* OPROFILE_BUFFER_H */
