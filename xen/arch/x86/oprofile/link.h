/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An invited guest's link to the session.  The guest maps nothing of Xen's:
 * it lends pages that Xen only reads, and all else is copied by hypercall.
 * Only the classic protocol (classic.h) has a shared ring.
 *
 * The domain's own lock protects its link and the buffer that leads to it, so
 * a guest never takes the session's lock, and cannot hold up another domain.
 */
#ifndef OPROFILE_LINK_H
#define OPROFILE_LINK_H

#include "buffer.h"
#include "classic.h"

/* One vCPU's part, which the NMI uses with no lock. */
struct prof_seat {
    const struct xenoprof2_task *task; /* In the guest's memory, or NULL. */
    struct page_info *page;            /* If it is the first in that page. */

    /* The guest's copy of its samples.  The newest overwrite the oldest. */
    struct xenoprof2_guest_sample *samples;
    unsigned int nr_samples; /* A power of 2. */
    uint64_t head;

    struct prof_classic_ring classic;
} __cacheline_aligned;

struct prof_link {
    uint64_t invitation;
    struct xenoprof2_terms terms;
    bool has_joined;
    struct prof_buffer *messages; /* The session owns it. */
    struct prof_buffer *copies;   /* Its rings hold the seats' samples. */
    struct prof_classic classic;
    struct prof_seat seats[];
};

/* With the session's lock held. */
int prof_link_create(struct domain *d, struct prof_buffer *messages,
                     unsigned int ring_pages);
void prof_link_update(struct domain *d, struct xenoprof2_invite *invite);

/* A few times a second: a guest with the classic driver reads only when it is
 * told. */
void prof_link_remind(struct domain *d);

/* Takes its buffer from it, and any link.  No sample of it is being taken. */
void prof_detach_domain(struct domain *d);

/* Fills in the task, if the guest tells it, and keeps a copy for the guest. */
bool prof_seat_note(struct prof_seat *seat,
                    const struct xenoprof2_sample *sample,
                    struct xenoprof2_task_part *task);

/* Any of the guests' operations, for the current domain. */
int prof_link_op(int op, XEN_GUEST_HANDLE_PARAM(void) arg);

#endif
