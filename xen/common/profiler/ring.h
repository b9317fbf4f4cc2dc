/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The producer's side of a ring.  Only the CPU that runs a vCPU writes to its
 * ring, so there is no lock.  The consumer is not trusted: all state is
 * private, and is only copied out to the shared page.
 */

#ifndef PROFILER_RING_H
#define PROFILER_RING_H

#include "compat.h"

struct prof_ring {
    struct xenoprof2_ring *shared;
    unsigned char *data;
    struct prof_guest_vcpu *guest_vcpu; /* NULL unless the guest is invited. */
    unsigned int size;                  /* A power of 2, or 0. */
    bool wanted;
    bool above_watermark;
    uint64_t head;
    uint64_t tail; /* The consumer's tail, as last read. */
    uint64_t taken, stored, lost, filtered, throttled;
} __cacheline_aligned;

/* Account for a record and store it.  Returns whether to wake the consumer. */
bool prof_ring_put(struct prof_ring *ring,
                   const struct xenoprof2_record *record);

/*
 * prof_ring_put() in two steps, for a record that is built in place.
 * prof_ring_reserve() returns NULL if there is no room, and accounts for
 * nothing.  The caller may commit less than it reserved, or never commit.
 */
void *prof_ring_reserve(struct prof_ring *ring, unsigned int size);
bool prof_ring_commit(struct prof_ring *ring, unsigned int size);

/* Leaves a quarter of the ring free, so stacks are dropped before samples. */
void *prof_ring_reserve_for_stack(struct prof_ring *ring, unsigned int size);

/* Account for a sample that is not wanted. */
void prof_ring_filter(struct prof_ring *ring);

void prof_ring_note_throttle(struct prof_ring *ring);

#endif /* PROFILER_RING_H */
