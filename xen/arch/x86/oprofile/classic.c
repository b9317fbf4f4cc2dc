/* SPDX-License-Identifier: GPL-2.0-only */
#include <xen/guest_access.h>

#include "inject.h"
#include "link.h"

#define ORDER     5
#define NR_PAGES  (1U << ORDER)
#define LOG_START offsetof(struct xenoprof_buf, event_log)

enum { CLASSIC_USER, CLASSIC_KERNEL, CLASSIC_XEN };

/* The guest maps them by machine address, so they must be its own. */
void prof_classic_create(struct domain *d, struct prof_classic *classic)
{
    unsigned int i, room = NR_PAGES * PAGE_SIZE / d->max_vcpus;
    struct page_info *pages;

    if ( !is_pv_64bit_domain(d) || is_control_domain(d) ||
         room < LOG_START + 2 * sizeof(struct event_log) )
        return;

    pages = prof_or_null(prof_lend_zeroed_pages(d, ORDER));
    if ( !pages )
        return;

    /* This fails only if the guest guessed a frame, and is misusing it. */
    for ( i = 0; i < NR_PAGES; i++ )
        if ( !get_page_and_type(&pages[i], d, PGT_writable_page) )
            break;

    if ( i < NR_PAGES )
    {
        while ( i-- )
            put_page_and_type(&pages[i]);
        return;
    }

    classic->pages = pages;
    classic->ring_size = (room - LOG_START) / sizeof(struct event_log);
    classic->ring_bytes =
        LOG_START + classic->ring_size * sizeof(struct event_log);
}

/* They go once the guest has unmapped them, or with the guest. */
void prof_classic_destroy(struct prof_classic *classic)
{
    unsigned int i;

    for ( i = 0; classic->pages && i < NR_PAGES; i++ )
    {
        put_page_alloc_ref(&classic->pages[i]);
        put_page_and_type(&classic->pages[i]);
    }
}

void prof_classic_put(struct prof_classic_ring *ring,
                      const struct xenoprof2_guest_sample *sample)
{
    struct xenoprof_buf *shared = ACCESS_ONCE(ring->shared);
    struct event_log *entry;
    unsigned int next;

    if ( !shared )
        return;

    /* The tail is only ever compared, so any value will do. */
    next = ring->head + 1 < ring->size ? ring->head + 1 : 0;
    if ( next == read_atomic(&shared->event_tail) )
    {
        shared->lost_samples++;
        return;
    }

    entry = (struct event_log *)((char *)shared + LOG_START) + ring->head;
    entry->eip = sample->ip;
    entry->event = sample->event;
    if ( sample->mode == XENOPROF2_MODE_USER )
    {
        entry->mode = CLASSIC_USER;
        shared->user_samples++;
    }
    else if ( sample->mode == XENOPROF2_MODE_KERNEL )
    {
        entry->mode = CLASSIC_KERNEL;
        shared->kernel_samples++;
    }
    else
    {
        entry->mode = CLASSIC_XEN;
        shared->xen_samples++;
    }

    smp_wmb(); /* The entry, then the head that shows it. */
    write_atomic(&shared->event_head, ring->head = next);
}

static struct xenoprof_buf *shared_ring(const struct prof_classic *classic,
                                        unsigned int vcpu)
{
    return (void *)((char *)page_to_virt(classic->pages) +
                    vcpu * classic->ring_bytes);
}

/* The guest's wish for a size has no effect, and the classic reply says so. */
static int get_buffer(const struct domain *d,
                      const struct prof_classic *classic,
                      XEN_GUEST_HANDLE_PARAM(void) arg)
{
    struct xenoprof_get_buffer reply;
    unsigned int i;

    for ( i = 0; i < d->max_vcpus; i++ )
    {
        shared_ring(classic, i)->event_size = classic->ring_size;
        shared_ring(classic, i)->vcpu_id = i;
    }

    memset(&reply, 0, sizeof(reply)); /* It has padding. */
    reply.max_samples = classic->ring_size;
    reply.nbuf = d->max_vcpus;
    reply.bufsize = classic->ring_bytes;
    reply.buf_gmaddr = page_to_maddr(classic->pages);

    return copy_to_guest(arg, &reply, 1) ? -EFAULT : 0;
}

static int enable(const struct domain *d, struct prof_link *link, bool is_on)
{
    unsigned int i;

    for ( i = 0; i < d->max_vcpus; i++ )
    {
        struct prof_classic_ring *ring = &link->seats[i].classic;

        ring->size = link->classic.ring_size;
        smp_wmb();
        ACCESS_ONCE(ring->shared) =
            is_on ? shared_ring(&link->classic, i) : NULL;
    }
    link->classic.is_enabled = is_on;

    return 0;
}

int prof_classic_op(struct domain *d, struct prof_link *link, int op,
                    XEN_GUEST_HANDLE_PARAM(void) arg)
{
    /* OProfile takes this type to mean that it has no counter to program. */
    static const struct xenoprof_init init = { .cpu_type = "timer" };

    if ( !link->classic.pages )
        return -EPERM;

    switch ( op )
    {
    case XENOPROF_init:
        return copy_to_guest(arg, &init, 1) ? -EFAULT : 0;

    case XENOPROF_get_buffer:
        return get_buffer(d, &link->classic, arg);

    case XENOPROF_enable_virq:
    case XENOPROF_disable_virq:
        return enable(d, link, op == XENOPROF_enable_virq);
    }

    return -EPERM;
}
