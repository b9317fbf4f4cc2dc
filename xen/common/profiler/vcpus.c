/* SPDX-License-Identifier: GPL-2.0-only */

#include "domains.h"
#include "tick_schedule.h"
#include "vcpus.h"
#include "wake.h"

/* A scan costs about as much as a sample, so it comes far less often. */
#define SAMPLES_PER_SCAN 20
#define MIN_INTERVAL     MILLISECS(10)
#define MAX_INTERVAL     MILLISECS(250)

/*
 * An item is a vCPU or a device ring.  A round scans all items once, and takes
 * several ticks on a host with more items than this.
 */
#define MAX_ITEMS_PER_TICK 256

/* Every ring of io/ring.h begins with these words. */
enum { REQ_PROD, REQ_EVENT, RSP_PROD };

/* All under the session's lock. */
static struct timer scan_timer;
static struct prof_tick_schedule scan_schedule; /* Period 0 while stopped. */
static uint64_t next_id; /* The id of the next buffer to scan. */
static unsigned int nr_rounds, ticks_in_round;
/* The length of the last round, which is the time that one scan represents. */
static s_time_t round_length;

/* What one scan finds in a domain's device rings. */
struct traffic {
    bool is_disk_busy;
    uint32_t packets; /* Received since the previous scan. */
};

static bool is_guest(const struct prof_buffer *buffer)
{
    return buffer->layout.domain_type == XENOPROF2_DOMAIN_PV ||
           buffer->layout.domain_type == XENOPROF2_DOMAIN_HVM;
}

static struct traffic read_rings(const struct prof_buffer *buffer)
{
    struct traffic traffic = {};
    unsigned int i;

    for ( i = 0; i < buffer->vcpus->nr_rings; i++ )
    {
        struct prof_device_ring *ring = &buffer->vcpus->rings[i];
        const uint32_t *words = prof_guest_frame(buffer->domain, ring->mfn);
        uint32_t responses;

        if ( !words )
            continue;

        responses = read_atomic(&words[RSP_PROD]);
        if ( ring->kind == XENOPROF2_SEEN_DISK )
            traffic.is_disk_busy |= read_atomic(&words[REQ_PROD]) != responses;
        else
            traffic.packets += responses - ring->responses;
        ring->responses = responses;
    }

    return traffic;
}

static bool is_stopped(const struct vcpu *v)
{
    return test_bit(_VPF_down, &v->pause_flags) ||
           atomic_read(&v->domain->pause_count) || v->domain->is_shutting_down;
}

static unsigned int offline_reason(const struct vcpu *v)
{
    if ( is_stopped(v) )
        return XENOPROF2_SEEN_STOPPED;

    return test_bit(_VPF_blocked_in_xen, &v->pause_flags)
               ? XENOPROF2_SEEN_DEVICE_MODEL
               : XENOPROF2_SEEN_HELD;
}

/* Each of a round's waiters has the same chance to be named by the samples. */
static void offer_waiter(struct prof_cpu *cpu, const struct vcpu *v)
{
    if ( cpu->round != nr_rounds )
        cpu->nr_waiters = 0;
    cpu->round = nr_rounds;

    if ( !((prof_random(&scan_schedule.random) >> 32) % ++cpu->nr_waiters) )
        ACCESS_ONCE(cpu->waiter) = v;
}

const struct vcpu *prof_waiter(void)
{
    const struct vcpu *v = ACCESS_ONCE(prof_this_cpu()->waiter);

    if ( !v || v == current || ACCESS_ONCE(v->processor) != smp_processor_id() )
        return NULL;

    return ACCESS_ONCE(v->runstate.state) == RUNSTATE_runnable ? v : NULL;
}

static void note_waiting(struct xenoprof2_vcpu *reading, const struct vcpu *v,
                         uint32_t weight)
{
    unsigned int cpu = ACCESS_ONCE(v->processor), i;
    const struct vcpu *holder = cpu_online(cpu) ? get_cpu_current(cpu) : NULL;

    if ( !holder || holder == v )
        return;

    offer_waiter(&prof_cpus[cpu], v);
    for ( i = 0; i < XENOPROF2_MAX_HOLDERS; i++ )
    {
        struct xenoprof2_holder *slot = &reading->behind[i];

        if ( !slot->us || slot->domid == holder->domain->domain_id )
        {
            slot->domid = holder->domain->domain_id;
            slot->us += weight;
            return;
        }
    }
    reading->seen_us[XENOPROF2_SEEN_OTHER_HOLDERS] += weight;
}

static void scan_vcpu(struct prof_vcpu *own, const struct vcpu *v,
                      struct traffic traffic, s_time_t now)
{
    s_time_t since = ACCESS_ONCE(v->runstate.state_entry_time);
    s_time_t timer_left = ACCESS_ONCE(v->singleshot_timer.expires) - now;
    uint32_t weight = round_length / MICROSECS(1);
    uint32_t *seen_us = own->reading.seen_us;

    /*
     * If the sleep has ended, attribute it to the network when, at the observed
     * packet rate, a packet was likely to arrive before the vCPU's timer.
     */
    if ( own->unexplained_us && since != own->asleep_since )
    {
        if ( traffic.packets &&
             own->timer_left >= round_length / traffic.packets )
            seen_us[XENOPROF2_SEEN_NETWORK] += own->unexplained_us;
        own->unexplained_us = 0;
    }

    switch ( ACCESS_ONCE(v->runstate.state) )
    {
    case RUNSTATE_runnable:
        note_waiting(&own->reading, v, weight);
        break;

    case RUNSTATE_blocked:
        seen_us[XENOPROF2_SEEN_BLOCKED] += weight;
        if ( traffic.is_disk_busy )
            seen_us[XENOPROF2_SEEN_DISK] += weight;
        else
            own->unexplained_us += weight;
        own->asleep_since = since;
        own->timer_left = timer_left > 0 ? timer_left : round_length;
        break;

    case RUNSTATE_offline:
        seen_us[offline_reason(v)] += weight;
        break;
    }
}

/* Returns the number of vCPUs and device rings scanned. */
static unsigned int scan_domain(struct prof_buffer *buffer, s_time_t now)
{
    struct traffic traffic = read_rings(buffer);
    const struct vcpu *v;

    for_each_vcpu ( buffer->domain, v )
        scan_vcpu(&buffer->vcpus->vcpus[v->vcpu_id], v, traffic, now);

    return buffer->layout.nr_rings + buffer->vcpus->nr_rings;
}

static void scan_some(s_time_t now)
{
    struct prof_buffer *buffer = prof_domains_find(next_id);
    unsigned int items = 0;

    /*
     * Protects the vCPUs found running on CPUs, whose domains may have no
     * buffer and so no reference.
     */
    rcu_read_lock(&domlist_read_lock);
    for ( ; buffer && items < MAX_ITEMS_PER_TICK;
          buffer = prof_domains_next(buffer) )
        if ( buffer->domain && is_guest(buffer) )
            items += scan_domain(buffer, now);
    rcu_read_unlock(&domlist_read_lock);

    ticks_in_round++;
    next_id = buffer ? buffer->layout.id : 0;
    if ( buffer )
        return;

    round_length = ticks_in_round * scan_schedule.period;
    ticks_in_round = 0;
    nr_rounds++;
}

static void cf_check tick(void *unused)
{
    s_time_t now = NOW();

    /* The lock's holder may be waiting for this timer, to kill it. */
    if ( !prof_trylock() )
    {
        set_timer(&scan_timer, now + MIN_INTERVAL);
        return;
    }

    scan_some(now);
    prof_tick_schedule_advance(&scan_schedule, now);
    set_timer(&scan_timer, scan_schedule.deadline);
    prof_unlock();
}

void prof_vcpus_start(s_time_t period)
{
    s_time_t now = NOW();

    ASSERT(prof_is_locked() && !scan_schedule.period);

    round_length =
        min(max(period * SAMPLES_PER_SCAN, MIN_INTERVAL), MAX_INTERVAL);
    scan_schedule =
        (struct prof_tick_schedule){ round_length, now + round_length, now };
    next_id = ticks_in_round = 0;

    init_timer(&scan_timer, tick, NULL, smp_processor_id());
    set_timer(&scan_timer, scan_schedule.deadline);
}

static void forget_waiters(void)
{
    unsigned int cpu;

    for ( cpu = 0; cpu < nr_cpu_ids; cpu++ )
        ACCESS_ONCE(prof_cpus[cpu].waiter) = NULL;
}

/* The source has stopped, so no NMI can still be using a waiter. */
void prof_vcpus_stop(void)
{
    ASSERT(prof_is_locked());

    if ( !scan_schedule.period )
        return;

    kill_timer(&scan_timer);
    forget_waiters();
    scan_schedule.period = 0;
}

/* Gives the times as of @now, so that all vCPUs of a request share a moment. */
static void read_runstate(struct prof_vcpus *all, const struct vcpu *v,
                          s_time_t now)
{
    struct xenoprof2_vcpu *reading = &all->vcpus[v->vcpu_id].reading;
    struct vcpu_runstate_info runstate;
    uint64_t late;

    BUILD_BUG_ON(sizeof(reading->time) != sizeof(runstate.time));

    vcpu_runstate_get(v, &runstate);
    late = NOW() - now;
    runstate.time[runstate.state] -= min(late, runstate.time[runstate.state]);
    memcpy(reading->time, runstate.time, sizeof(reading->time));
    reading->domid = v->domain->domain_id;
    reading->vcpu = v->vcpu_id;
    reading->flags = (is_stopped(v) ? XENOPROF2_VCPU_STOPPED : 0) |
                     (v->domain->is_dying ? XENOPROF2_VCPU_GONE : 0) |
                     (all->are_rings_set ? XENOPROF2_VCPU_HAS_RINGS : 0);
}

void prof_vcpus_detach(struct prof_buffer *buffer)
{
    const struct vcpu *v;

    ASSERT(prof_is_locked());

    if ( !is_guest(buffer) || !buffer->layout.id )
        return;

    for_each_vcpu ( buffer->domain, v )
        read_runstate(buffer->vcpus, v, NOW());

    if ( scan_schedule.period )
    {
        forget_waiters();
        prof_synchronize();
    }
}

int prof_vcpus_read(struct xenoprof2_read_vcpus *request,
                    XEN_GUEST_HANDLE_PARAM(void) arg)
{
    const struct prof_buffer *buffer = prof_domains_find(request->buffer);
    unsigned int room = request->count, vcpu = 0;

    if ( buffer && buffer->layout.id == request->buffer )
        vcpu = request->vcpu;
    request->count = 0;
    request->now = NOW();

    while ( buffer && request->count < room )
    {
        struct xenoprof2_vcpu *reading;
        const struct vcpu *v;

        if ( !is_guest(buffer) || vcpu >= buffer->layout.nr_rings )
        {
            buffer = prof_domains_next(buffer);
            vcpu = 0;
            continue;
        }

        vcpu = array_index_nospec(vcpu, buffer->layout.nr_rings);
        reading = &buffer->vcpus->vcpus[vcpu].reading;
        v = buffer->domain ? domain_vcpu(buffer->domain, vcpu) : NULL;
        vcpu++;

        if ( v )
            read_runstate(buffer->vcpus, v, request->now);
        else if ( !(reading->flags & XENOPROF2_VCPU_GONE) )
            continue;

        if ( copy_to_guest_offset(
                 arg, sizeof(*request) + request->count++ * sizeof(*reading),
                 (const char *)reading, sizeof(*reading)) )
            return -EFAULT;
        memset(reading, 0, sizeof(*reading));
    }

    request->buffer = buffer ? buffer->layout.id : 0;
    request->vcpu = vcpu;

    return 0;
}

int prof_vcpus_set_rings(const struct xenoprof2_device_rings *request)
{
    const struct prof_buffer *buffer = prof_domains_find(request->buffer);
    unsigned int i;

    if ( request->nr_rings > XENOPROF2_MAX_DEVICE_RINGS || request->reserved ||
         request->disks >> request->nr_rings )
        return -EINVAL;
    if ( !buffer || buffer->layout.id != request->buffer || !buffer->domain ||
         !is_guest(buffer) || buffer->domain->is_dying )
        return -ESRCH;
    if ( buffer->layout.flags & XENOPROF2_BUFFER_DENIED )
        return -EACCES;

    buffer->vcpus->are_rings_set = true;
    buffer->vcpus->nr_rings = 0;
    for ( i = 0; i < request->nr_rings; i++ )
    {
        struct page_info *page =
            prof_get_present_page(buffer->domain, request->gfns[i]);

        if ( !page )
            continue;

        buffer->vcpus->rings[buffer->vcpus->nr_rings++] =
            (struct prof_device_ring){
                .mfn = page_to_mfn(page),
                .kind = request->disks >> i & 1 ? XENOPROF2_SEEN_DISK
                                                : XENOPROF2_SEEN_NETWORK,
            };
        put_page(page);
    }

    /* Read once, so that the first scan counts only new packets. */
    read_rings(buffer);

    return 0;
}
