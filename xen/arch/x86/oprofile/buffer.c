/* SPDX-License-Identifier: GPL-2.0-only */

#include "buffer.h"
#include "inject.h"

static unsigned long __read_mostly opt_max_mem = MB(256);
size_param("xenoprof-max-mem", opt_max_mem);

unsigned long prof_pages_max(void)
{
    return opt_max_mem / PAGE_SIZE;
}

static bool fits(unsigned long nr_pages)
{
    return nr_pages <= XENOPROF2_MAX_BUFFER_PAGES &&
           prof_pages_used() + nr_pages <= prof_pages_max();
}

struct prof_buffer *prof_buffer_create(unsigned int nr_rings,
                                       unsigned int ring_pages, bool wanted)
{
    unsigned long control_pages =
        DIV_ROUND_UP(sizeof(struct xenoprof2_header) +
                         nr_rings * sizeof(struct xenoprof2_ring),
                     PAGE_SIZE);
    struct xenoprof2_ring *controls;
    struct prof_buffer *buffer;
    unsigned int i;

    BUILD_BUG_ON(PAGE_SIZE != XENOPROF2_PAGE_SIZE);
    BUILD_BUG_ON(sizeof(struct xenoprof2_header) != 128);

    buffer =
        prof_or_null(xzalloc_flex_struct(struct prof_buffer, rings, nr_rings));
    if ( !buffer )
        return NULL;

    for ( ;; ring_pages /= 2 )
    {
        unsigned long nr = control_pages + (unsigned long)nr_rings * ring_pages;

        if ( fits(nr) && !prof_pages_alloc(&buffer->pages, nr) )
            break;

        if ( !ring_pages )
        {
            xfree(buffer);
            return NULL;
        }
    }

    buffer->layout.nr_frames = buffer->pages.nr;
    buffer->layout.nr_rings = nr_rings;
    buffer->layout.ring_bytes = ring_pages * PAGE_SIZE;
    buffer->layout.data_offset = control_pages * PAGE_SIZE;

    controls = (void *)((struct xenoprof2_header *)buffer->pages.va + 1);

    for ( i = 0; i < nr_rings; i++ )
    {
        struct prof_ring *ring = &buffer->rings[i];

        ring->shared = &controls[i];
        ring->size = buffer->layout.ring_bytes;
        ring->data = (unsigned char *)buffer->pages.va +
                     buffer->layout.data_offset + (size_t)i * ring->size;
        ring->wanted = wanted;
    }

    return buffer;
}

void prof_buffer_destroy(struct prof_buffer *buffer)
{
    prof_pages_free(&buffer->pages);
    xfree(buffer);
}

void prof_buffer_close(struct prof_buffer *buffer)
{
    struct xenoprof2_header *header = buffer->pages.va;

    smp_wmb(); /* The last counts, then the word that they are final. */
    write_atomic(&header->closed, 1);
    buffer->is_closed = true;
}
