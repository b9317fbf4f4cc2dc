/* SPDX-License-Identifier: GPL-2.0-only */
/* The hypercall: who may call, and whether the argument is well formed. */

#include "arch.h"
#include "domains.h"
#include "link.h"
#include "loads.h"
#include "session.h"

union argument {
    struct xenoprof2_info info;
    struct xenoprof2_open open;
    struct xenoprof2_attach attach;
    struct xenoprof2_buffer buffer;
    struct xenoprof2_release release;
    struct xenoprof2_start start;
    struct xenoprof2_peek peek;
    struct xenoprof2_pmu pmu;
    struct xenoprof2_events events;
    struct xenoprof2_invite invite;
    struct xenoprof2_stacks stacks;
    struct xenoprof2_frames frames;
    struct xenoprof2_read_vcpus vcpus;
    struct xenoprof2_device_rings rings;
    struct xenoprof2_loads loads;
};

/* A live patch cannot use memchr_inv(), which Xen links only if it needs it. */
static bool are_zero(const void *bytes, size_t size)
{
    while ( size && !((const char *)bytes)[size - 1] )
        size--;

    return !size;
}

#define is_zero(field) are_zero(&(field), sizeof(field))

static int copy_out(XEN_GUEST_HANDLE_PARAM(void) arg, size_t offset,
                    const void *from, size_t size)
{
    if ( copy_to_guest_offset(arg, offset, (const char *)from, size) )
        return -EFAULT;

    return 0;
}

static bool valid_ring_pages(unsigned int nr)
{
    return nr <= XENOPROF2_MAX_RING_PAGES && !(nr & (nr - 1));
}

static int get_buffer(const struct xenoprof2_buffer *query,
                      XEN_GUEST_HANDLE_PARAM(void) arg)
{
    const struct prof_buffer *buffer = prof_domains_find(query->id);
    struct xenoprof2_buffer layout;
    unsigned int i, done = 0;
    int rc;

    BUILD_BUG_ON(sizeof(mfn_t) != sizeof(uint64_t));

    if ( !buffer )
        return -ENOENT;

    layout = buffer->layout;
    layout.max_frames = query->max_frames;

    rc = copy_out(arg, 0, &layout, sizeof(layout));

    for ( i = 0; !rc && i < buffer->nr_pieces; i++ )
    {
        unsigned int nr = min(buffer->pieces[i].nr, layout.max_frames - done);

        rc = copy_out(arg, sizeof(layout) + done * sizeof(mfn_t),
                      buffer->pieces[i].mfns, nr * sizeof(mfn_t));
        done += nr;
    }

    return rc;
}

static int peek_vcpu(struct xenoprof2_peek *peek)
{
    struct domain *d = rcu_lock_domain_by_id(peek->domid);
    const struct vcpu *v;
    int rc;

    if ( !d )
        return -ESRCH;

    *peek = (struct xenoprof2_peek){ .domid = peek->domid, .vcpu = peek->vcpu };
    v = domain_vcpu(d, peek->vcpu);

    rc = d->is_dying ? -ESRCH : prof_xsm_inspect(current->domain, d);
    if ( !rc && !v )
        rc = -ENOENT;
    if ( !rc && !(v->pause_flags & VPF_down) )
        prof_peek_vcpu(v, peek);

    rcu_unlock_domain(d);

    return rc;
}

static int read_frames(struct xenoprof2_frames *frames,
                       XEN_GUEST_HANDLE_PARAM(void) arg)
{
    struct domain *d = rcu_lock_domain_by_id(frames->domid);
    unsigned int i;
    int rc;

    if ( !d )
        return -ESRCH;

    rc = d->is_dying ? -ESRCH : prof_xsm_inspect(current->domain, d);
    frames->copied = 0;

    for ( i = 0; !rc && i < frames->nr_frames; i++ )
    {
        struct page_info *page = prof_get_present_page(d, frames->gfns[i]);
        const void *bytes;

        if ( !page )
            continue;

        bytes = __map_domain_page(page);
        rc = copy_out(arg, sizeof(*frames) + i * PAGE_SIZE, bytes, PAGE_SIZE);
        unmap_domain_page(bytes);
        put_page(page);
        frames->copied |= 1ULL << i;
    }

    rcu_unlock_domain(d);

    return rc;
}

static int dispatch(int op, XEN_GUEST_HANDLE_PARAM(void) arg)
{
    union argument u;

    switch ( op )
    {
    case XENOPROF2_get_info:
        prof_session_describe(&u.info);
        return copy_out(arg, 0, &u.info, sizeof(u.info));

    case XENOPROF2_open:
        if ( copy_from_guest(&u.open, arg, 1) )
            return -EFAULT;
        if ( !u.open.abi_version || u.open.abi_version > XENOPROF2_ABI_VERSION )
            return -EOPNOTSUPP;
        if ( !is_zero(u.open.reserved) || !valid_ring_pages(u.open.ring_pages) )
            return -EINVAL;
        return prof_session_open(&u.open);

    case XENOPROF2_attach:
    case XENOPROF2_resize:
        if ( copy_from_guest(&u.attach, arg, 1) )
            return -EFAULT;
        if ( u.attach.reserved0 || u.attach.reserved1 ||
             !valid_ring_pages(u.attach.ring_pages) )
            return -EINVAL;
        if ( !prof_session_is_open() )
            return -ENOTCONN;
        if ( op == XENOPROF2_resize )
            return prof_domains_resize(u.attach.domid, u.attach.ring_pages);
        return prof_domains_attach(u.attach.domid, u.attach.ring_pages);

    case XENOPROF2_get_buffer:
        if ( copy_from_guest(&u.buffer, arg, 1) )
            return -EFAULT;
        if ( !is_zero(u.buffer.reserved) )
            return -EINVAL;
        return get_buffer(&u.buffer, arg);

    case XENOPROF2_release_buffer:
        if ( copy_from_guest(&u.release, arg, 1) )
            return -EFAULT;
        return prof_domains_release(u.release.id);

    case XENOPROF2_start:
        if ( copy_from_guest(&u.start, arg, 1) )
            return -EFAULT;
        if ( !is_zero(u.start.reserved) || u.start.rate < XENOPROF2_MIN_RATE ||
             u.start.rate > XENOPROF2_MAX_RATE ||
             (u.start.flags & ~(XENOPROF2_START_METER | XENOPROF2_START_SCAN)) )
            return -EINVAL;
        return prof_session_start(&u.start);

    case XENOPROF2_stop:
        return prof_session_stop();

    case XENOPROF2_close:
        return prof_session_close();

    case XENOPROF2_peek_vcpu:
        if ( copy_from_guest(&u.peek, arg, 1) )
            return -EFAULT;
        if ( u.peek.reserved )
            return -EINVAL;
        return peek_vcpu(&u.peek) ?: copy_out(arg, 0, &u.peek, sizeof(u.peek));

    case XENOPROF2_get_pmu:
        return prof_session_describe_pmu(&u.pmu)
                   ?: copy_out(arg, 0, &u.pmu, sizeof(u.pmu));

    case XENOPROF2_set_events:
        if ( copy_from_guest(&u.events, arg, 1) )
            return -EFAULT;
        return prof_session_set_events(&u.events);

    case XENOPROF2_read_meters:
        return prof_session_read_meters();

    case XENOPROF2_invite:
        if ( copy_from_guest(&u.invite, arg, 1) )
            return -EFAULT;
        if ( u.invite.reserved || !u.invite.ring_pages ||
             !valid_ring_pages(u.invite.ring_pages) )
            return -EINVAL;
        if ( !prof_session_is_open() )
            return -ENOTCONN;
        return prof_domains_invite(&u.invite)
                   ?: copy_out(arg, 0, &u.invite, sizeof(u.invite));

    case XENOPROF2_set_stacks:
        if ( copy_from_guest(&u.stacks, arg, 1) )
            return -EFAULT;
        return prof_session_set_stacks(&u.stacks);

    case XENOPROF2_withdraw:
        if ( copy_from_guest(&u.release, arg, 1) )
            return -EFAULT;
        if ( !prof_session_is_open() )
            return -ENOTCONN;
        return prof_domains_withdraw(u.release.id);

    case XENOPROF2_read_frames:
        if ( copy_from_guest(&u.frames, arg, 1) )
            return -EFAULT;
        if ( u.frames.reserved || u.frames.nr_frames > XENOPROF2_MAX_FRAMES )
            return -EINVAL;
        return read_frames(&u.frames, arg)
                   ?: copy_out(arg, 0, &u.frames, sizeof(u.frames));

    case XENOPROF2_read_vcpus:
        if ( copy_from_guest(&u.vcpus, arg, 1) )
            return -EFAULT;
        if ( u.vcpus.count > XENOPROF2_MAX_VCPU_READINGS )
            return -EINVAL;
        return prof_vcpus_read(&u.vcpus, arg)
                   ?: copy_out(arg, 0, &u.vcpus, sizeof(u.vcpus));

    case XENOPROF2_set_device_rings:
        if ( copy_from_guest(&u.rings, arg, 1) )
            return -EFAULT;
        return prof_vcpus_set_rings(&u.rings);

    case XENOPROF2_set_loads:
        if ( copy_from_guest(&u.loads, arg, 1) )
            return -EFAULT;
        return prof_loads_set(&u.loads);
    }

    return -EOPNOTSUPP;
}

long prof_hypercall(int op, XEN_GUEST_HANDLE_PARAM(void) arg)
{
    struct domain *currd = current->domain;
    int rc;

    if ( (op >= XENOPROF2_guest_status && op <= XENOPROF2_guest_send) ||
         (op < XENOPROF2_get_info && !is_control_domain(currd)) )
        return prof_link_op(op, arg);

    rc = is_control_domain(currd) ? prof_xsm_control(currd) : -EPERM;
    if ( rc )
        return rc;

    /* Long work is done in steps, with a preemption check after each. */
    while ( prof_trylock() )
    {
        rc = prof_cpus ? dispatch(op, arg) : -ENOSYS;
        prof_unlock();

        if ( rc != -ERESTART && rc != -EAGAIN )
            return rc;
        if ( rc == -EAGAIN || hypercall_preempt_check() )
            break;
    }

    return hypercall_create_continuation(prof_settings.hypercall, "ih", op,
                                         arg);
}
