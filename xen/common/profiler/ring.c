/* SPDX-License-Identifier: GPL-2.0-only */

#include "ring.h"

#define count(ring, counter)                                                   \
    write_atomic(&(ring)->shared->counter, ++(ring)->counter)

void prof_ring_filter(struct prof_ring *ring)
{
    count(ring, taken);
    count(ring, filtered);
}

void prof_ring_note_throttle(struct prof_ring *ring)
{
    count(ring, throttled);
}

/* Returns NULL if the ring would then hold more than @limit bytes. */
static void *reserve(struct prof_ring *ring, unsigned int size,
                     unsigned int limit)
{
    unsigned int offset = ring->head & (ring->size - 1);
    unsigned int padding = offset + size > ring->size ? ring->size - offset : 0;
    uint64_t used;

    BUILD_BUG_ON(sizeof(struct xenoprof2_ring) != 256);
    BUILD_BUG_ON(sizeof(struct xenoprof2_sample) != 48);

    /* An invalid tail is treated as a full ring. */
    ring->tail = read_atomic(&ring->shared->tail);
    used = ring->head - ring->tail;
    if ( used > ring->size || used + padding + size > limit )
        return NULL;

    if ( !padding )
        return ring->data + offset;

    *(struct xenoprof2_record *)(ring->data + offset) =
        (struct xenoprof2_record){ XENOPROF2_RECORD_PADDING, padding };
    ring->head += padding;

    return ring->data;
}

void *prof_ring_reserve(struct prof_ring *ring, unsigned int size)
{
    return reserve(ring, size, ring->size);
}

void *prof_ring_reserve_for_stack(struct prof_ring *ring, unsigned int size)
{
    return reserve(ring, size, ring->size - ring->size / 4);
}

bool prof_ring_commit(struct prof_ring *ring, unsigned int size)
{
    bool was_above = ring->above_watermark;

    ring->head += size;
    count(ring, taken);
    count(ring, stored);

    smp_wmb(); /* Write the record before the head that publishes it. */
    write_atomic(&ring->shared->head, ring->head);

    ring->above_watermark = ring->head - ring->tail >= ring->size / 2;

    return ring->above_watermark && !was_above;
}

bool prof_ring_put(struct prof_ring *ring,
                   const struct xenoprof2_record *record)
{
    uint64_t *to = ring->wanted ? prof_ring_reserve(ring, record->size) : NULL;
    unsigned int i;

    if ( !to )
    {
        count(ring, taken);
        if ( ring->wanted )
            count(ring, lost);
        else
            count(ring, filtered);

        return false;
    }

    for ( i = 0; i < record->size / sizeof(*to); i++ )
        memcpy(to + i, (const uint64_t *)record + i, sizeof(*to));

    return prof_ring_commit(ring, record->size);
}
