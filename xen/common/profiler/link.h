/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An invited guest's link to the session.  The guest maps nothing of Xen's: it
 * lends pages that Xen only reads, and all else is copied by hypercall.  Only
 * the classic protocol (classic.h) has a shared ring.
 *
 * The domain's own lock protects its link, and keeps the domain's buffer, which
 * points to the link, in prof_buffers[].  So a guest never takes the session's
 * lock, and cannot hold up another domain.
 */
#ifndef PROFILER_LINK_H
#define PROFILER_LINK_H

#include "buffer.h"
#include "classic.h"

/* The state of one vCPU of an invited guest.  NMIs use it with no lock. */
struct prof_guest_vcpu {
    const struct xenoprof2_task *task; /* In the guest's memory, or NULL. */
    /* The page of task, if task is the first entry in it; else NULL. */
    struct page_info *page;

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
    /* Owned by the session once the link is complete. */
    struct prof_buffer *messages;
    /* Its rings are the memory of vcpus[].samples. */
    struct prof_buffer *copies;
    struct prof_classic classic;
    struct prof_guest_vcpu vcpus[];
};

/* The session's lock is held from here to prof_link_move(). */

/* Returns -ERESTART until the buffer has its link. */
int prof_link_create(struct prof_buffer *buffer, unsigned int ring_pages);
void prof_link_update(struct prof_buffer *buffer,
                      struct xenoprof2_invite *invite);

/* Raises the VIRQ for a classic driver, which reads its ring only then. */
void prof_link_remind(const struct prof_buffer *buffer);

/* Also frees an unfinished link.  A buffer with no link is left alone. */
void prof_link_destroy(struct prof_buffer *buffer);

/* Makes @to the domain's buffer, and moves the link of @from to it. */
void prof_link_move(struct prof_buffer *from, struct prof_buffer *to);

/*
 * Keeps a copy of @sample for the guest, and fills in @task.  Returns whether
 * the guest publishes its tasks.
 */
bool prof_guest_note_sample(struct prof_guest_vcpu *guest_vcpu,
                            const struct xenoprof2_sample *sample,
                            struct xenoprof2_task_part *task);

/* Runs a guest_* or classic operation for the current domain. */
int prof_link_op(int op, XEN_GUEST_HANDLE_PARAM(void) arg);

#endif
