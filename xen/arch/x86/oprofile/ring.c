/* SPDX-License-Identifier: GPL-2.0-only */

#include "ring.h"

#define count(ring, counter)                                                   \
    write_atomic(&(ring)->shared->counter, ++(ring)->counter)

bool prof_ring_put(struct prof_ring *ring,
                   const struct xenoprof2_record *record)
{
    unsigned int offset = ring->head & (ring->size - 1);
    unsigned int padding = 0;
    bool was_above = ring->above_watermark;
    uint64_t used;

    BUILD_BUG_ON(sizeof(struct xenoprof2_ring) != 128);
    BUILD_BUG_ON(sizeof(struct xenoprof2_sample) != 48);

    count(ring, taken);

    if ( !ring->wanted )
    {
        count(ring, filtered);
        return false;
    }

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
