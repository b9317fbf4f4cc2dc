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

bool prof_ring_put(struct prof_ring *ring,
                   const struct xenoprof2_record *record)
{
    unsigned int offset = ring->head & (ring->size - 1);
    unsigned int padding = 0;
    bool was_above = ring->above_watermark;
    uint64_t used;

    BUILD_BUG_ON(sizeof(struct xenoprof2_ring) != 256);
    BUILD_BUG_ON(sizeof(struct xenoprof2_sample) != 48);

    if ( !ring->wanted )
    {
        prof_ring_filter(ring);
        return false;
    }

    count(ring, taken);

    if ( offset + record->size > ring->size )
        padding = ring->size - offset;

    /* A tail that makes no sense looks like a full ring. */
    used = ring->head - read_atomic(&ring->shared->tail);
    if ( used > ring->size || used + padding + record->size > ring->size )
    {
        count(ring, lost);
        return false;
    }

    if ( padding )
    {
        const struct xenoprof2_record filler = {
            .type = XENOPROF2_RECORD_PADDING,
            .size = padding,
        };

        memcpy(ring->data + offset, &filler, sizeof(filler));
        offset = 0;
    }

    memcpy(ring->data + offset, record, record->size);
    ring->head += padding + record->size;
    count(ring, stored);

    smp_wmb(); /* The record, then the head that shows it. */
    write_atomic(&ring->shared->head, ring->head);

    ring->above_watermark = used + padding + record->size >= ring->size / 2;

    return ring->above_watermark && !was_above;
}
