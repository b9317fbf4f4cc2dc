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
    struct prof_guest_vcpu *guest_vcpu; /* If its guest is invited. */
    unsigned int size;                  /* A power of 2, or 0. */
    bool wanted;
    bool above_watermark;
    uint64_t head;
    uint64_t tail; /* As it was last seen. */
    uint64_t taken, stored, lost, filtered, throttled;
} __cacheline_aligned;

/* Account for a record and store it.  Returns whether to wake the consumer. */
bool prof_ring_put(struct prof_ring *ring,
                   const struct xenoprof2_record *record);

/*
 * The same in two steps, for a record that is built in place.  The first gives
 * NULL if there is no room, and accounts for nothing.  The second may take
 * less than was reserved, or never come.
 */
void *prof_ring_reserve(struct prof_ring *ring, unsigned int size);
bool prof_ring_commit(struct prof_ring *ring, unsigned int size);

/* Leaves a quarter of the ring, so that stacks are shed long before samples. */
void *prof_ring_reserve_for_stack(struct prof_ring *ring, unsigned int size);

/* Account for a sample that is not wanted. */
void prof_ring_filter(struct prof_ring *ring);

void prof_ring_note_throttle(struct prof_ring *ring);

#endif /* PROFILER_RING_H */
