/* SPDX-License-Identifier: GPL-2.0-only */

#include "buffer.h"
#include "inject.h"

static LIST_HEAD(discarded); /* Under the session's lock. */

struct prof_buffer *prof_buffer_create(unsigned int nr_rings,
                                       unsigned int ring_pages, bool wanted)
{
    unsigned int i, control_bytes = PAGE_SIZE;
    struct prof_buffer *buffer;
    struct prof_pages *pieces;
    struct prof_vcpus *vcpus;

    BUILD_BUG_ON(PAGE_SIZE != XENOPROF2_PAGE_SIZE);
    BUILD_BUG_ON(sizeof(struct xenoprof2_header) != 128);

    prof_begin_allocating();
    buffer =
        prof_or_null(xzalloc_flex_struct(struct prof_buffer, rings, nr_rings));
    pieces = xzalloc_array(struct prof_pages, 1 + nr_rings);
    vcpus = xzalloc_flex_struct(struct prof_vcpus, vcpus, nr_rings);
    prof_end_allocating();

    if ( !buffer || !pieces || !vcpus )
    {
        xfree(buffer);
        xfree(pieces);
        xfree(vcpus);
        return NULL;
    }

    while ( control_bytes < sizeof(struct xenoprof2_header) +
                                nr_rings * sizeof(struct xenoprof2_ring) )
        control_bytes *= 2;

    buffer->pieces = pieces;
    buffer->vcpus = vcpus;
    buffer->layout.nr_rings = nr_rings;
    buffer->layout.ring_bytes = ring_pages * PAGE_SIZE;
    buffer->layout.data_offset = control_bytes;
    for ( i = 0; i < nr_rings; i++ )
        buffer->rings[i].wanted = wanted;

    return buffer;
}

static unsigned long wanted_pages(const struct xenoprof2_buffer *layout)
{
    return (layout->data_offset +
            (unsigned long)layout->nr_rings * layout->ring_bytes) /
           PAGE_SIZE;
}

/* Whether the whole buffer fits the limits, given the pages it already has. */
static bool fits(const struct prof_buffer *buffer)
{
    unsigned long total = wanted_pages(&buffer->layout);

    return total <= XENOPROF2_MAX_BUFFER_PAGES &&
           prof_pages_used() + total - buffer->layout.nr_frames <=
               prof_settings.max_pages;
}

static bool add_piece(struct prof_buffer *buffer)
{
    struct xenoprof2_buffer *layout = &buffer->layout;
    unsigned int nr =
        (buffer->nr_pieces ? layout->ring_bytes : layout->data_offset) /
        PAGE_SIZE;
    int rc;

    prof_begin_allocating();
    rc = prof_pages_alloc(&buffer->pieces[buffer->nr_pieces], nr);
    prof_end_allocating();

    if ( rc )
        return false;

    buffer->nr_pieces++;
    layout->nr_frames += nr;

    return true;
}

static void remove_piece(struct prof_buffer *buffer)
{
    struct prof_pages *piece = &buffer->pieces[--buffer->nr_pieces];

    buffer->layout.nr_frames -= piece->nr;

    prof_begin_allocating();
    prof_pages_free(piece);
    prof_end_allocating();
}

static void lay_out_rings(struct prof_buffer *buffer)
{
    struct xenoprof2_header *header = buffer->pieces[0].va;
    unsigned int i;

    for ( i = 0; i < buffer->layout.nr_rings; i++ )
    {
        struct prof_ring *ring = &buffer->rings[i];

        ring->shared = (struct xenoprof2_ring *)(header + 1) + i;
        ring->size = buffer->layout.ring_bytes;
        ring->data = buffer->pieces[1 + i].va;
    }
}

static bool halve_rings(struct xenoprof2_buffer *layout)
{
    bool had_rings = layout->ring_bytes;

    layout->ring_bytes = layout->ring_bytes / PAGE_SIZE / 2 * PAGE_SIZE;

    return had_rings;
}

int prof_buffer_allocate(struct prof_buffer *buffer)
{
    ASSERT(prof_is_locked());

    if ( buffer->is_allocated )
        return 0;

    /* Free discarded buffers first, since they count against the limit. */
    if ( prof_buffer_reap() )
        return -ERESTART;

    if ( !buffer->is_too_large )
        buffer->is_too_large = !fits(buffer) || !add_piece(buffer);
    else if ( buffer->nr_pieces )
        remove_piece(buffer);
    else if ( halve_rings(&buffer->layout) )
        buffer->is_too_large = false;
    else
        return -ENOMEM;

    if ( buffer->layout.nr_frames < wanted_pages(&buffer->layout) )
        return -ERESTART;

    lay_out_rings(buffer);
    buffer->is_allocated = true;

    return 0;
}

void prof_buffer_close(struct prof_buffer *buffer)
{
    struct xenoprof2_header *header = buffer->pieces[0].va;

    ASSERT(prof_is_locked() && buffer->is_allocated);

    smp_wmb(); /* The final counts must be visible before closed. */
    write_atomic(&header->closed, 1);
    buffer->is_closed = true;
}

void prof_buffer_discard(struct prof_buffer *buffer)
{
    ASSERT(prof_is_locked());

    if ( !buffer )
        return;

    ASSERT(!buffer->domain && !buffer->link && !buffer->new_link &&
           !buffer->successor);
    list_add_tail(&buffer->list, &discarded);
}

bool prof_buffer_reap(void)
{
    struct prof_buffer *buffer;

    ASSERT(prof_is_locked());

    if ( list_empty(&discarded) )
        return false;

    buffer = list_first_entry(&discarded, struct prof_buffer, list);
    if ( buffer->nr_pieces )
        remove_piece(buffer);

    if ( !buffer->nr_pieces )
    {
        list_del(&buffer->list);
        xfree(buffer->pieces);
        xfree(buffer->vcpus);
        xfree(buffer);
    }

    return true;
}
