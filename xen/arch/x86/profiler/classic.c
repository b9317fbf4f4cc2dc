/* SPDX-License-Identifier: GPL-2.0-only */
#include "inject.h"
#include "link.h"

#define ORDER     5
#define BYTES     (PAGE_SIZE << ORDER)
#define LOG_START offsetof(struct xenoprof_buf, event_log)

enum { CLASSIC_USER, CLASSIC_KERNEL, CLASSIC_XEN };

/* Pages lent to a guest, from its first request until it is destroyed. */
struct loan {
    struct list_head list;
    const struct domain *domain;
    char *pages;
};

/* Protects the list of loans, and nests inside a domain's lock. */
static DEFINE_SPINLOCK(loans_lock);
static LIST_HEAD(loans);

static struct loan *find_loan(const struct domain *d)
{
    struct loan *loan;

    ASSERT(spin_is_locked(&loans_lock));

    list_for_each_entry ( loan, &loans, list )
        if ( loan->domain == d )
            return loan;

    return NULL;
}

static bool can_take_part(const struct domain *d)
{
    return prof_has(CLASSIC) && is_pv_64bit_domain(d) &&
           !is_control_domain(d) &&
           BYTES / d->max_vcpus >= LOG_START + 2 * sizeof(struct event_log);
}

/*
 * The guest maps the pages by machine address, and Xen cannot revoke the
 * mapping.  So the guest gets the pages once, when it first asks, and keeps
 * them for life, like its shared info page.
 */
static char *lend_pages(struct domain *d)
{
    struct loan *loan;
    unsigned int i;

    ASSERT(prof_domain_is_locked(d));

    spin_lock(&loans_lock);
    loan = find_loan(d);
    spin_unlock(&loans_lock);
    if ( loan )
        return memset(loan->pages, 0, BYTES);

    loan = xzalloc(struct loan);
    if ( !loan || !(loan->pages = prof_or_null(alloc_xenheap_pages(ORDER, 0))) )
    {
        xfree(loan);
        return NULL;
    }

    loan->domain = d;
    memset(loan->pages, 0, BYTES);
    for ( i = 0; i < (1U << ORDER); i++ )
        share_xen_page_with_guest(virt_to_page(loan->pages + i * PAGE_SIZE), d,
                                  SHARE_rw);

    spin_lock(&loans_lock);
    list_add_tail(&loan->list, &loans);
    spin_unlock(&loans_lock);

    return loan->pages;
}

static int prepare_rings(struct domain *d, struct prof_classic *classic)
{
    if ( classic->rings )
        return 0;

    classic->rings = lend_pages(d);
    if ( !classic->rings )
        return -ENOMEM;

    classic->ring_size =
        (BYTES / d->max_vcpus - LOG_START) / sizeof(struct event_log);
    classic->ring_bytes =
        LOG_START + classic->ring_size * sizeof(struct event_log);

    return 0;
}

/* Called when nothing refers to the domain any more. */
void prof_classic_free(struct domain *d)
{
    struct loan *loan;

    spin_lock(&loans_lock);
    loan = find_loan(d);
    if ( loan )
        list_del(&loan->list);
    spin_unlock(&loans_lock);

    if ( !loan )
        return;

    /* The heap does not scrub these pages. */
    memset(loan->pages, 0, BYTES);
    free_xenheap_pages(loan->pages, ORDER);
    xfree(loan);
}

void prof_classic_put(struct prof_classic_ring *ring,
                      const struct xenoprof2_guest_sample *sample)
{
    struct xenoprof_buf *shared = ACCESS_ONCE(ring->shared);
    struct event_log *entry;
    unsigned int next;

    if ( !shared )
        return;

    /* The guest's tail is only compared, so any value is safe. */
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

    smp_wmb(); /* Write the entry before the head that publishes it. */
    write_atomic(&shared->event_head, ring->head = next);
}

static struct xenoprof_buf *shared_ring(const struct prof_classic *classic,
                                        unsigned int vcpu)
{
    return (void *)(classic->rings + vcpu * classic->ring_bytes);
}

/* The size that the guest requests is ignored; the reply has the real size. */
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

    memset(&reply, 0, sizeof(reply)); /* The struct has padding. */
    reply.max_samples = classic->ring_size;
    reply.nbuf = d->max_vcpus;
    reply.bufsize = classic->ring_bytes;
    reply.buf_gmaddr = virt_to_maddr(classic->rings);

    return copy_to_guest(arg, &reply, 1) ? -EFAULT : 0;
}

static int enable(const struct domain *d, struct prof_link *link, bool is_on)
{
    unsigned int i;

    for ( i = 0; i < d->max_vcpus; i++ )
    {
        struct prof_classic_ring *ring = &link->vcpus[i].classic;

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

    if ( !can_take_part(d) )
        return -EPERM;

    switch ( op )
    {
    case XENOPROF_init:
        return copy_to_guest(arg, &init, 1) ? -EFAULT : 0;

    case XENOPROF_get_buffer:
        return prepare_rings(d, &link->classic)
                   ?: get_buffer(d, &link->classic, arg);

    case XENOPROF_enable_virq:
        return prepare_rings(d, &link->classic) ?: enable(d, link, true);

    case XENOPROF_disable_virq:
        return enable(d, link, false);
    }

    return -EPERM;
}
