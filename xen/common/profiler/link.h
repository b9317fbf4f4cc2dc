/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An invited guest's link to the session.  The guest maps nothing of Xen's:
 * it lends pages that Xen only reads, and all else is copied by hypercall.
 * Only the classic protocol (classic.h) has a shared ring.
 *
 * The domain's own lock protects its link, and keeps the buffer that leads to
 * it in the table.  So a guest never takes the session's lock, and cannot hold
 * up another domain.
 */
#ifndef PROFILER_LINK_H
#define PROFILER_LINK_H

#include "buffer.h"
#include "classic.h"

/* One vCPU's part, which the NMI uses with no lock. */
struct prof_guest_vcpu {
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
    struct xenoprof2_terms invitation_settings;
    bool has_joined;
    struct prof_buffer *messages; /* Once it is linked, the session owns it. */
    struct prof_buffer *copies;   /* Its rings hold the seats' samples. */
    struct prof_classic classic;
    struct prof_guest_vcpu vcpus[];
};

/* These five are called with the session's lock held. */

/* -ERESTART until the buffer has its link. */
int prof_link_create(struct prof_buffer *buffer, unsigned int ring_pages);
void prof_link_update(struct prof_buffer *buffer,
                      struct xenoprof2_invite *invite);

/* A guest with the classic driver reads only when it is told. */
void prof_link_remind(const struct prof_buffer *buffer);

/* If there is one. */
void prof_link_destroy(struct prof_buffer *buffer);

/* Makes @to the domain's buffer, with the link that @from has. */
void prof_link_move(struct prof_buffer *from, struct prof_buffer *to);

/* Fills in the task, if the guest tells it, and keeps a copy for the guest. */
bool prof_guest_note_sample(struct prof_guest_vcpu *guest_vcpu,
                            const struct xenoprof2_sample *sample,
                            struct xenoprof2_task_part *task);

/* Any of the guests' operations, for the current domain. */
int prof_link_op(int op, XEN_GUEST_HANDLE_PARAM(void) arg);

#endif
