/* SPDX-License-Identifier: GPL-2.0-only */
#include "domains.h"
#include "inject.h"
#include "link.h"
#include "wake.h"

#define TASKS_PER_PAGE (PAGE_SIZE / sizeof(struct xenoprof2_task))
#define SAMPLE_ROOM    64
#define MESSAGE_PAGES  64

static void abandon_new_link(struct prof_buffer *buffer)
{
    if ( !buffer->new_link )
        return;

    prof_buffer_discard(buffer->new_link->messages);
    prof_buffer_discard(buffer->new_link->copies);
    XFREE(buffer->new_link);
}

static int allocate_link(struct prof_buffer *buffer, unsigned int ring_pages)
{
    unsigned int nr_vcpus = buffer->layout.nr_rings;
    struct prof_link *link = buffer->new_link;
    int rc;

    if ( !link )
    {
        prof_begin_allocating();
        link = buffer->new_link = prof_or_null(
            xzalloc_flex_struct(struct prof_link, vcpus, nr_vcpus));
        prof_end_allocating();

        if ( !link ||
             !(link->messages = prof_buffer_create(1, MESSAGE_PAGES, true)) ||
             !(link->copies = prof_buffer_create(nr_vcpus, ring_pages, true)) )
            return -ENOMEM;
    }

    rc = prof_buffer_allocate(link->messages)
             ?: prof_buffer_allocate(link->copies);
    if ( link->messages->layout.ring_bytes < 4 * XENOPROF2_GUEST_MAX_BYTES ||
         !link->copies->layout.ring_bytes )
        return -ENOMEM;

    return rc;
}

int prof_link_create(struct prof_buffer *buffer, unsigned int ring_pages)
{
    int rc = allocate_link(buffer, ring_pages);
    struct prof_link *link = buffer->new_link;
    struct domain *d = buffer->domain;
    unsigned int i;

    BUILD_BUG_ON(sizeof(struct xenoprof2_guest_sample) > SAMPLE_ROOM);
    BUILD_BUG_ON(TASKS_PER_PAGE != XENOPROF2_TASKS_PER_PAGE);
    ASSERT(prof_is_locked());

    if ( rc == -ENOMEM )
        abandon_new_link(buffer);
    if ( rc )
        return rc;

    link->invitation = NOW();
    link->messages->layout.domid = d->domain_id;
    link->messages->layout.domain_type = XENOPROF2_DOMAIN_MESSAGES;
    for ( i = 0; i < d->max_vcpus; i++ )
    {
        link->vcpus[i].samples = (void *)link->copies->rings[i].data;
        link->vcpus[i].nr_samples = link->copies->rings[i].size / SAMPLE_ROOM;
    }

    smp_wmb(); /* An NMI may use the vCPUs' state at once. */
    for ( i = 0; i < d->max_vcpus; i++ )
        ACCESS_ONCE(buffer->rings[i].guest_vcpu) = &link->vcpus[i];

    domain_lock(d);
    SWAP(buffer->link, buffer->new_link);
    domain_unlock(d);

    return 0;
}

void prof_link_update(struct prof_buffer *buffer,
                      struct xenoprof2_invite *invite)
{
    struct prof_link *link = buffer->link;
    struct domain *d = buffer->domain;

    ASSERT(prof_is_locked());

    domain_lock(d);
    link->invitation_settings = invite->terms;
    link->invitation_settings.flags |= XENOPROF2_TERMS_SET;
    invite->messages = link->messages->layout.id;
    invite->state = link->has_joined           ? XENOPROF2_GUEST_JOINED
                    : link->classic.is_enabled ? XENOPROF2_GUEST_CLASSIC
                    : prof_is_listening(d)     ? XENOPROF2_GUEST_LISTENING
                                               : XENOPROF2_GUEST_SILENT;
    domain_unlock(d);

    /* In the control domain, the VIRQ is reserved for waking the collector. */
    if ( d != current->domain )
        send_guest_vcpu_virq(d->vcpu[0], VIRQ_XENOPROF);
}

void prof_link_remind(const struct prof_buffer *buffer)
{
    struct vcpu *v;

    ASSERT(prof_is_locked());

    if ( ACCESS_ONCE(buffer->link->classic.is_enabled) )
        for_each_vcpu ( buffer->domain, v )
            send_guest_vcpu_virq(v, VIRQ_XENOPROF);
}

static int leave(struct domain *d, struct prof_link *link)
{
    const struct vcpu *v;
    cpumask_t cpus;
    unsigned int i;

    if ( !link->has_joined )
        return 0;

    for ( i = 0; i < d->max_vcpus; i++ )
        ACCESS_ONCE(link->vcpus[i].task) = NULL;

    /*
     * Interrupt only the CPUs that the guest could reach with a TLB flush
     * anyway.  A vCPU becomes current just before its CPU enters dirty_cpumask,
     * so add the CPUs of running vCPUs.
     */
    smp_mb();
    cpumask_clear(&cpus);
    for_each_vcpu ( d, v )
        if ( ACCESS_ONCE(v->is_running) )
            cpumask_set_cpu(ACCESS_ONCE(v->processor), &cpus);
    cpumask_or(&cpus, &cpus, d->dirty_cpumask);
    cpumask_and(&cpus, &cpus, &cpu_online_map);
    prof_synchronize_with(&cpus);

    for ( i = 0; i < d->max_vcpus; i++ )
    {
        if ( link->vcpus[i].page )
            put_page(link->vcpus[i].page);
        link->vcpus[i].page = NULL;
    }
    link->has_joined = false;

    return 0;
}

void prof_link_destroy(struct prof_buffer *buffer)
{
    struct prof_link *link = buffer->link;
    struct domain *d = buffer->domain;
    unsigned int i;

    ASSERT(prof_is_locked());

    abandon_new_link(buffer);
    if ( !link )
        return;

    domain_lock(d);
    buffer->link = NULL;
    domain_unlock(d);

    /* Only a buffer that is still in prof_buffers[] takes samples. */
    if ( prof_buffers[d->domain_id] )
    {
        for ( i = 0; i < d->max_vcpus; i++ )
            ACCESS_ONCE(buffer->rings[i].guest_vcpu) = NULL;
        prof_synchronize();
    }

    leave(d, link);
    prof_buffer_close(link->messages);
    prof_buffer_discard(link->copies);
    xfree(link);

    if ( !d->is_dying )
        send_guest_vcpu_virq(d->vcpu[0], VIRQ_XENOPROF);
}

void prof_link_move(struct prof_buffer *from, struct prof_buffer *to)
{
    struct domain *d = to->domain;
    unsigned int i;

    ASSERT(prof_is_locked() && !to->link);

    abandon_new_link(from);
    for ( i = 0; i < to->layout.nr_rings; i++ )
        to->rings[i].guest_vcpu = from->rings[i].guest_vcpu;

    smp_wmb(); /* An NMI may use the buffer at once. */
    domain_lock(d);
    SWAP(from->link, to->link);
    ACCESS_ONCE(prof_buffers[d->domain_id]) = to;
    domain_unlock(d);
}

bool prof_guest_note_sample(struct prof_guest_vcpu *guest_vcpu,
                            const struct xenoprof2_sample *sample,
                            struct xenoprof2_task_part *part)
{
    const struct xenoprof2_task *task = ACCESS_ONCE(guest_vcpu->task);
    uint64_t ids = task ? read_atomic(&task->ids) : ~0UL;
    struct xenoprof2_guest_sample *copy =
        &guest_vcpu->samples[guest_vcpu->head & (guest_vcpu->nr_samples - 1)];
    bool is_own = sample->mode == XENOPROF2_MODE_KERNEL ||
                  sample->mode == XENOPROF2_MODE_USER;

    *copy = (struct xenoprof2_guest_sample){
        .time = sample->time,
        .ip = is_own ? sample->ip : 0,
        .period = sample->period,
        .ids = ids,
        .mode = sample->mode,
        .event = sample->event,
    };
    prof_classic_put(&guest_vcpu->classic, copy);
    smp_wmb();
    write_atomic(&guest_vcpu->head, guest_vcpu->head + 1);
    /* Publish the head before the next sample overwrites an old one. */
    smp_wmb();

    *part = (struct xenoprof2_task_part){
        .record = { XENOPROF2_PART_TASK, sizeof(*part) },
        .serves = task ? read_atomic(&task->serves) : 0,
        .ids = ids,
    };

    return task;
}

static int share(struct domain *d, struct prof_link *link,
                 const struct xenoprof2_guest_share *request)
{
    const struct xenoprof2_task *tasks;
    struct prof_guest_vcpu *vcpus;
    struct page_info *page;
    unsigned int i;

    if ( request->reserved || request->first_vcpu >= d->max_vcpus ||
         request->first_vcpu % TASKS_PER_PAGE )
        return -EINVAL;

    vcpus = &link->vcpus[array_index_nospec(request->first_vcpu, d->max_vcpus)];
    if ( vcpus->page )
        return -EEXIST;

    page = prof_get_guest_page(d, request->gfn);
    if ( !page )
        return -EINVAL;

    tasks = prof_guest_frame(d, page_to_mfn(page));
    if ( !tasks )
    {
        put_page(page);
        return -EINVAL;
    }

    vcpus->page = page;
    for ( i = 0; i < TASKS_PER_PAGE && request->first_vcpu + i < d->max_vcpus;
          i++ )
        ACCESS_ONCE(vcpus[i].task) = &tasks[i];
    link->has_joined = true;

    return 0;
}

static int read_samples(const struct domain *d, const struct prof_link *link,
                        struct xenoprof2_guest_read *request,
                        XEN_GUEST_HANDLE_PARAM(void) arg)
{
    unsigned int room = min(request->count, XENOPROF2_GUEST_MAX_SAMPLES + 0U);
    const struct prof_guest_vcpu *guest_vcpu;
    uint64_t position;

    if ( request->vcpu >= d->max_vcpus )
        return -EINVAL;

    guest_vcpu = &link->vcpus[array_index_nospec(request->vcpu, d->max_vcpus)];
    position = min(request->position, read_atomic(&guest_vcpu->head));

    for ( request->count = 0;
          room && position != read_atomic(&guest_vcpu->head); room-- )
    {
        struct xenoprof2_guest_sample sample;
        uint64_t head;

        smp_rmb();
        sample = guest_vcpu->samples[position & (guest_vcpu->nr_samples - 1)];
        smp_rmb();
        head = read_atomic(&guest_vcpu->head);

        if ( head - position >= guest_vcpu->nr_samples )
            position = head - guest_vcpu->nr_samples / 2;
        else if ( copy_to_guest_offset(
                      arg, sizeof(*request) + request->count++ * sizeof(sample),
                      (const char *)&sample, sizeof(sample)) )
            return -EFAULT;
        else
            position++;
    }
    request->position = position;

    return copy_to_guest(arg, request, 1) ? -EFAULT : 0;
}

static int send(struct prof_link *link,
                const struct xenoprof2_guest_send *request,
                XEN_GUEST_HANDLE_PARAM(void) arg)
{
    struct prof_ring *ring = &link->messages->rings[0];
    struct xenoprof2_message *message;
    unsigned int size;

    if ( request->size > XENOPROF2_GUEST_MAX_BYTES ||
         (request->flags & ~XENOPROF2_MESSAGE_FIRST) )
        return -EINVAL;

    size = ROUNDUP(sizeof(*message) + request->size, 8);
    message = prof_ring_reserve(ring, size);
    if ( !message )
        return -EAGAIN;

    *message = (struct xenoprof2_message){
        .record = { XENOPROF2_RECORD_MESSAGE, size },
        .size = request->size,
        .flags = request->flags,
    };
    if ( copy_from_guest_offset((char *)(message + 1), arg, sizeof(*request),
                                request->size) )
        return -EFAULT;

    if ( prof_ring_commit(ring, size) )
        prof_wake();

    return 0;
}

static int serve(struct domain *d, struct prof_link *link, int op,
                 XEN_GUEST_HANDLE_PARAM(void) arg)
{
    union {
        uint64_t invitation;
        struct xenoprof2_guest_status status;
        struct xenoprof2_guest_share share;
        struct xenoprof2_guest_read read;
        struct xenoprof2_guest_send send;
    } u;

    ASSERT(prof_domain_is_locked(d));

    switch ( op )
    {
    case XENOPROF2_guest_status:
        u.status = (struct xenoprof2_guest_status){
            .invitation = link->invitation,
            .now = NOW(),
            .abi_version = XENOPROF2_ABI_VERSION,
            .domid = d->domain_id,
            .nr_vcpus = d->max_vcpus,
            .terms = link->invitation_settings,
        };
        return copy_to_guest(arg, &u.status, 1) ? -EFAULT : 0;

    case XENOPROF2_guest_leave:
        return leave(d, link);

    case XENOPROF2_guest_share:
        if ( copy_from_guest(&u.share, arg, 1) )
            return -EFAULT;
        return u.invitation == link->invitation ? share(d, link, &u.share)
                                                : -EPERM;

    case XENOPROF2_guest_read:
        if ( copy_from_guest(&u.read, arg, 1) )
            return -EFAULT;
        return u.invitation == link->invitation
                   ? read_samples(d, link, &u.read, arg)
                   : -EPERM;

    case XENOPROF2_guest_send:
        if ( copy_from_guest(&u.send, arg, 1) )
            return -EFAULT;
        return u.invitation == link->invitation ? send(link, &u.send, arg)
                                                : -EPERM;
    }

    return prof_classic_op(d, link, op, arg);
}

static const struct prof_buffer *find_buffer(struct domain *d)
{
    const struct prof_buffer *buffer = NULL;
    struct prof_buffer **table;

    ASSERT(prof_domain_is_locked(d));

    /*
     * With interrupts off, prof_domains_close() waits before freeing the table.
     */
    local_irq_disable();
    table = ACCESS_ONCE(prof_buffers);
    if ( table )
        buffer = ACCESS_ONCE(table[d->domain_id]);
    local_irq_enable();

    return buffer;
}

int prof_link_op(int op, XEN_GUEST_HANDLE_PARAM(void) arg)
{
    struct domain *d = current->domain;
    const struct prof_buffer *buffer;
    int rc = -EPERM;

    domain_lock(d);
    buffer = find_buffer(d);
    if ( buffer && buffer->link && buffer->link->invitation_settings.flags )
        rc = prof_xsm_guest(d) ?: serve(d, buffer->link, op, arg);
    domain_unlock(d);

    return rc;
}
