/* SPDX-License-Identifier: GPL-2.0-only */

#include "domains.h"
#include "inject.h"
#include "link.h"
#include "wake.h"

struct prof_buffer **__read_mostly prof_buffers;
struct prof_buffer *__read_mostly prof_unattached;
bool __read_mostly prof_wants_domains;

/* All under the session's lock. */
static LIST_HEAD(listed); /* Buffers the collector sees, by rising id. */
/* Buffers still being allocated, or whose domains have not run yet. */
static LIST_HEAD(unlisted);
static uint64_t last_id;
static unsigned int new_ring_pages;
static bool is_short_of_memory; /* New domains wait for the next heartbeat. */

/*
 * Domains that ran before the session opened.  Only attach gives them buffers.
 */
static unsigned long *old_domids;

static void add_to_listed(struct prof_buffer *buffer)
{
    buffer->layout.id = ++last_id;
    list_add_tail(&buffer->list, &listed);
}

static void move_to_listed(struct prof_buffer *buffer)
{
    memcpy(buffer->layout.handle, buffer->domain->handle,
           sizeof(buffer->layout.handle));
    list_del(&buffer->list);
    add_to_listed(buffer);
}

/* The domain must be dying or the source stopped, so that no sample races. */
static void detach(struct prof_buffer *buffer)
{
    struct domain *d = buffer->domain;

    if ( !d )
        return;

    domain_lock(d);
    ACCESS_ONCE(prof_buffers[d->domain_id]) = NULL;
    domain_unlock(d);

    prof_link_destroy(buffer);
    prof_vcpus_detach(buffer);
    prof_buffer_discard(buffer->successor);
    buffer->successor = NULL;
    buffer->domain = NULL;
    if ( !is_idle_domain(d) )
        put_domain(d);
}

static void drop(struct prof_buffer *buffer)
{
    detach(buffer);
    list_del(&buffer->list);
    prof_buffer_discard(buffer);
}

/* Takes over the caller's reference to @d.  The idle domain needs none. */
static struct prof_buffer *begin_buffer(struct domain *d,
                                        unsigned int ring_pages)
{
    bool is_idle = is_idle_domain(d);
    bool is_denied = !is_idle && prof_xsm_inspect(prof_collector(), d);
    struct prof_buffer *buffer = prof_buffer_create(
        is_idle ? nr_cpu_ids : d->max_vcpus, is_denied ? 0 : ring_pages,
        ring_pages && !is_denied);

    if ( !buffer )
    {
        if ( !is_idle )
            put_domain(d);
        return NULL;
    }

    buffer->domain = d;
    buffer->layout.domid = d->domain_id;
    buffer->layout.flags = is_denied ? XENOPROF2_BUFFER_DENIED : 0;
    if ( !is_idle )
        buffer->layout.domain_type =
            is_hvm_domain(d) ? XENOPROF2_DOMAIN_HVM : XENOPROF2_DOMAIN_PV;
    list_add_tail(&buffer->list, &unlisted);

    return buffer;
}

/* Allocates one more piece.  On -ENOMEM the buffer has been dropped. */
static int continue_allocating(struct prof_buffer *buffer)
{
    int rc = prof_buffer_allocate(buffer);

    if ( !rc )
    {
        smp_wmb(); /* An NMI may use the buffer at once. */
        ACCESS_ONCE(prof_buffers[buffer->layout.domid]) = buffer;
        __clear_bit(buffer->layout.domid, old_domids);
    }
    else if ( rc != -ERESTART )
        drop(buffer);

    return rc;
}

static struct prof_buffer *find_unlisted(domid_t domid)
{
    struct prof_buffer *buffer;

    list_for_each_entry ( buffer, &unlisted, list )
        if ( buffer->layout.domid == domid )
            return buffer;

    return NULL;
}

int prof_domains_attach(domid_t domid, unsigned int ring_pages)
{
    struct prof_buffer *buffer = find_unlisted(domid);
    int rc;

    BUILD_BUG_ON(XENOPROF2_DOMID_IDLE != DOMID_IDLE);
    ASSERT(prof_is_locked());

    if ( domid > DOMID_IDLE )
        return -ESRCH;

    if ( !buffer )
    {
        struct domain *d;

        if ( prof_buffers[array_index_nospec(domid, DOMID_IDLE + 1)] )
            return -EEXIST;

        d = domid == DOMID_IDLE ? idle_vcpu[0]->domain
                                : get_domain_by_id(domid);
        if ( !d )
            return -ESRCH;

        buffer = begin_buffer(d, ring_pages);
        if ( !buffer )
            return -ENOMEM;
    }

    if ( buffer->domain->is_dying )
    {
        drop(buffer);
        return -ESRCH;
    }

    buffer->is_attaching = true;
    rc = continue_allocating(buffer);
    if ( !rc )
        move_to_listed(buffer);

    return rc;
}

static void hand_over(struct prof_buffer *old, struct prof_buffer *next)
{
    next->layout.domid = old->layout.domid;
    next->layout.domain_type = old->layout.domain_type;
    next->layout.flags = XENOPROF2_BUFFER_RESIZED;
    memcpy(next->layout.handle, old->layout.handle,
           sizeof(next->layout.handle));
    SWAP(old->domain, next->domain);
    SWAP(old->vcpus, next->vcpus);

    prof_link_move(old, next);
    prof_synchronize();
    prof_buffer_close(old);
    add_to_listed(next);
}

int prof_domains_resize(domid_t domid, unsigned int ring_pages)
{
    struct prof_buffer *old = NULL, *next;
    int rc;

    ASSERT(prof_is_locked());

    if ( domid == XENOPROF2_DOMID_UNATTACHED )
    {
        new_ring_pages = ring_pages;
        return 0;
    }

    if ( domid <= DOMID_IDLE )
        old = prof_buffers[array_index_nospec(domid, DOMID_IDLE + 1)];
    if ( !old || !old->layout.id || old->domain->is_dying )
        return -ESRCH;
    if ( old->layout.flags & XENOPROF2_BUFFER_DENIED )
        return -EACCES;

    next =
        old->successor
            ?: prof_buffer_create(old->layout.nr_rings, ring_pages, ring_pages);
    rc = next ? prof_buffer_allocate(next) : -ENOMEM;
    old->successor = rc == -ERESTART ? next : NULL;

    /* Rings smaller than requested must at least exceed the old rings. */
    if ( !rc && next->layout.ring_bytes / PAGE_SIZE < ring_pages &&
         next->layout.ring_bytes <= old->layout.ring_bytes )
        rc = -ENOMEM;

    if ( !rc )
        hand_over(old, next);
    else if ( rc != -ERESTART )
        prof_buffer_discard(next);

    return rc;
}

/* Returns a domain that needs a buffer, with a reference held, or NULL. */
static struct domain *find_new_domain(void)
{
    struct domain *d;

    rcu_read_lock(&domlist_read_lock);
    for_each_domain ( d )
        if ( !prof_buffers[d->domain_id] && !d->is_dying &&
             !test_bit(d->domain_id, old_domids) &&
             !find_unlisted(d->domain_id) && get_domain(d) )
            break;
    rcu_read_unlock(&domlist_read_lock);

    return d;
}

static void close_dying_domains(void)
{
    struct prof_buffer *buffer;

    list_for_each_entry ( buffer, &listed, list )
    {
        if ( !buffer->domain || !buffer->domain->is_dying )
            continue;

        detach(buffer);
        prof_buffer_close(buffer);
        prof_wake();
    }
}

bool prof_domains_step(void)
{
    struct prof_buffer *buffer, *next, *unfinished = NULL;
    struct domain *d;

    ASSERT(prof_is_locked());

    list_for_each_entry_safe ( buffer, next, &unlisted, list )
    {
        if ( buffer->is_allocated && buffer->domain->creation_finished )
        {
            move_to_listed(buffer);
            prof_wake();
        }
        else if ( buffer->domain->is_dying )
            drop(buffer);
        else if ( !buffer->is_allocated && !buffer->is_attaching &&
                  !unfinished )
            unfinished = buffer;
    }
    close_dying_domains();

    if ( unfinished )
        is_short_of_memory = continue_allocating(unfinished) == -ENOMEM;
    else if ( !is_short_of_memory && (d = find_new_domain()) != NULL )
        is_short_of_memory = !begin_buffer(d, new_ring_pages);
    else
        return prof_buffer_reap();

    return true;
}

/* Clears the ids of destroyed domains, since a new domain may reuse an id. */
static void forget_old_domains(void)
{
    unsigned int domid;

    for ( domid = find_first_bit(old_domids, DOMID_IDLE); domid < DOMID_IDLE;
          domid = find_next_bit(old_domids, DOMID_IDLE, domid + 1) )
    {
        struct domain *d = rcu_lock_domain_by_id(domid);

        if ( d )
            rcu_unlock_domain(d);
        else
            __clear_bit(domid, old_domids);
    }
}

void prof_domains_watch(void)
{
    const struct prof_buffer *buffer;

    ASSERT(prof_is_locked());

    is_short_of_memory = false;
    forget_old_domains();
    list_for_each_entry ( buffer, &listed, list )
        if ( buffer->link )
            prof_link_remind(buffer);
}

struct prof_buffer *prof_domains_find(uint64_t id)
{
    struct prof_buffer *buffer, *found = NULL;

    ASSERT(prof_is_locked());

    /* Search backwards, since callers usually look for a new buffer. */
    list_for_each_entry_reverse ( buffer, &listed, list )
    {
        if ( buffer->layout.id < id )
            break;
        found = buffer;
    }

    return found;
}

struct prof_buffer *prof_domains_next(const struct prof_buffer *buffer)
{
    ASSERT(prof_is_locked());

    return buffer->list.next == &listed
               ? NULL
               : list_entry(buffer->list.next, struct prof_buffer, list);
}

int prof_domains_release(uint64_t id)
{
    struct prof_buffer *buffer = prof_domains_find(id);

    if ( !buffer || buffer->layout.id != id )
        return -ENOENT;
    if ( !buffer->is_closed )
        return -EBUSY;

    drop(buffer);
    prof_heartbeat_now();

    return 0;
}

int prof_domains_invite(struct xenoprof2_invite *invite)
{
    struct prof_buffer *buffer = prof_domains_find(invite->buffer);
    const struct domain *d = buffer ? buffer->domain : NULL;

    if ( !d || buffer->layout.id != invite->buffer || d->is_dying ||
         is_idle_domain(d) || !d->vcpu[0] )
        return -ESRCH;
    if ( buffer->layout.flags & XENOPROF2_BUFFER_DENIED )
        return -EACCES;

    if ( !buffer->link )
    {
        int rc = prof_link_create(buffer, invite->ring_pages);

        if ( rc )
            return rc;
        add_to_listed(buffer->link->messages);
    }

    prof_link_update(buffer, invite);

    return 0;
}

int prof_domains_withdraw(uint64_t id)
{
    struct prof_buffer *buffer = prof_domains_find(id);

    if ( !buffer || buffer->layout.id != id || !buffer->domain )
        return -ESRCH;

    prof_link_destroy(buffer);

    return 0;
}

static int allocate_table(void)
{
    struct prof_buffer **table;

    prof_begin_allocating();
    table = prof_or_null(xzalloc_array(struct prof_buffer *, DOMID_IDLE + 1));
    old_domids = xzalloc_array(unsigned long, BITS_TO_LONGS(DOMID_IDLE + 1));
    prof_end_allocating();

    smp_wmb(); /* A guest may look itself up at once. */
    ACCESS_ONCE(prof_buffers) = table;

    return table && old_domids ? 0 : -ENOMEM;
}

int prof_domains_open(unsigned int ring_pages)
{
    const struct domain *d;
    int rc;

    BUILD_BUG_ON(XENOPROF2_DOMID_UNATTACHED != DOMID_INVALID);
    ASSERT(prof_is_locked() && !prof_buffers);

    /* This buffer has no rings, so allocating it takes only a few steps. */
    prof_unattached = prof_buffer_create(nr_cpu_ids, 0, true);
    do
        rc = prof_unattached ? prof_buffer_allocate(prof_unattached) : -ENOMEM;
    while ( rc == -ERESTART );

    if ( prof_unattached )
    {
        prof_unattached->layout.domid = DOMID_INVALID;
        add_to_listed(prof_unattached);
    }

    if ( rc || allocate_table() )
    {
        while ( prof_domains_close() )
            continue;
        return -ENOMEM;
    }

    new_ring_pages = ring_pages;
    prof_wants_domains = prof_has(DOMAINS);

    rcu_read_lock(&domlist_read_lock);
    for_each_domain ( d )
        if ( d->creation_finished )
            __set_bit(d->domain_id, old_domids);
    rcu_read_unlock(&domlist_read_lock);

    return 0;
}

int prof_domains_close(void)
{
    struct list_head *list = list_empty(&unlisted) ? &listed : &unlisted;
    struct prof_buffer **table = prof_buffers;

    ASSERT(prof_is_locked());

    prof_wants_domains = false;
    prof_unattached = NULL;

    /* Drop all buffers before freeing any, since a link uses two buffers. */
    if ( !list_empty(list) )
    {
        drop(list_first_entry(list, struct prof_buffer, list));
        return -ERESTART;
    }
    if ( prof_buffer_reap() )
        return -ERESTART;

    if ( table )
    {
        ACCESS_ONCE(prof_buffers) = NULL;
        prof_synchronize();
        xfree(table);
    }
    XFREE(old_domids);

    return 0;
}
