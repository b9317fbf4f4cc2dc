/* SPDX-License-Identifier: GPL-2.0-only */

#include <xen/cpu.h>
#include <xen/tasklet.h>
#include <xen/timer.h>

#include "counters.h"
#include "link.h"
#include "nmi_timer.h"
#include "pmu.h"
#include "sample.h"
#include "session.h"
#include "stack.h"
#include "wake.h"

#define HEARTBEAT     MILLISECS(250)
#define MESSAGE_PAGES 64

static const struct prof_source *const sources[] = {
    [XENOPROF2_SOURCE_TIMER] = &prof_timer_source,
    [XENOPROF2_SOURCE_HPET] = &prof_hpet_source,
    [XENOPROF2_SOURCE_PIT] = &prof_pit_source,
    [XENOPROF2_SOURCE_COUNTERS] = &prof_counters_source,
    [XENOPROF2_SOURCE_METER] = &prof_meter_source,
};

DEFINE_SPINLOCK(prof_lock);

static unsigned int state = XENOPROF2_STATE_CLOSED;
static LIST_HEAD(buffers); /* In order of id. */
static uint64_t last_id;
static unsigned int new_domain_ring_pages;

static unsigned int source_nr;
static s_time_t period;
static bool source_running; /* It rests while a CPU goes offline. */

static struct timer heartbeat_timer;

static bool is_open(void)
{
    return state == XENOPROF2_STATE_OPEN || state == XENOPROF2_STATE_SAMPLING;
}

bool profiler_nmi(const struct cpu_user_regs *regs, bool rendezvous)
{
    bool overflow = prof_counters_nmi(regs);

    return prof_pmu_absorb_nmi(prof_nmi_timer_nmi(regs, rendezvous) ||
                               overflow);
}

static struct prof_buffer *add_buffer(domid_t domid, unsigned int nr_rings,
                                      unsigned int ring_pages, bool wanted)
{
    struct prof_buffer *buffer =
        prof_buffer_create(nr_rings, ring_pages, wanted);

    if ( buffer )
    {
        buffer->layout.id = ++last_id;
        buffer->layout.domid = domid;
        list_add_tail(&buffer->list, &buffers);
    }

    return buffer;
}

static void remove_buffer(struct prof_buffer *buffer)
{
    if ( buffer->domain )
        prof_detach_domain(buffer->domain);
    if ( buffer == prof_unattached )
        prof_unattached = NULL;

    list_del(&buffer->list);
    prof_buffer_destroy(buffer);
}

static int attach(struct domain *d, unsigned int ring_pages)
{
    struct prof_buffer *buffer;

    /* is_dying is set before profiler_domain_dying() takes the lock. */
    if ( d->is_dying )
        return -ESRCH;
    if ( prof_domain_buffer(d) )
        return -EEXIST;

    buffer =
        add_buffer(d->domain_id, is_idle_domain(d) ? nr_cpu_ids : d->max_vcpus,
                   ring_pages, ring_pages != 0);
    if ( !buffer )
        return -ENOMEM;

    if ( !is_idle_domain(d) )
        buffer->layout.domain_type =
            is_hvm_domain(d) ? XENOPROF2_DOMAIN_HVM : XENOPROF2_DOMAIN_PV;
    memcpy(buffer->layout.handle, d->handle, sizeof(buffer->layout.handle));

    buffer->domain = d;
    prof_set_domain_buffer(d, buffer);

    return 0;
}

int prof_session_attach(domid_t domid, unsigned int ring_pages)
{
    struct domain *d;
    int rc;

    BUILD_BUG_ON(XENOPROF2_DOMID_IDLE != DOMID_IDLE);
    BUILD_BUG_ON(XENOPROF2_DOMID_UNATTACHED != DOMID_INVALID);

    if ( !is_open() )
        return -ENOTCONN;

    if ( domid == DOMID_IDLE )
        return attach(idle_vcpu[0]->domain, ring_pages);

    d = rcu_lock_domain_by_id(domid);
    if ( !d )
        return -ESRCH;

    rc = attach(d, ring_pages);
    rcu_unlock_domain(d);

    return rc;
}

void profiler_domain_starting(struct domain *d)
{
    spin_lock(&prof_lock);

    /* A domain that gets no buffer runs all the same. */
    if ( is_open() && !attach(d, new_domain_ring_pages) )
        prof_wake();

    spin_unlock(&prof_lock);
}

/* The domain is paused for good, so no CPU is writing to its rings. */
void profiler_domain_dying(struct domain *d)
{
    struct prof_buffer *buffer;

    spin_lock(&prof_lock);

    buffer = prof_domain_buffer(d);
    if ( buffer )
    {
        prof_detach_domain(d);
        buffer->domain = NULL;
        prof_buffer_close(buffer);
        prof_wake();
    }

    spin_unlock(&prof_lock);
}

void profiler_domain_destroyed(struct domain *d)
{
    prof_classic_free(d);
}

struct prof_buffer *prof_session_find(uint64_t id)
{
    struct prof_buffer *buffer, *found = NULL;

    /* From the end, as the usual question is whether there is a new one. */
    list_for_each_entry_reverse ( buffer, &buffers, list )
    {
        if ( buffer->layout.id < id )
            break;
        found = buffer;
    }

    return found;
}

int prof_session_release(uint64_t id)
{
    struct prof_buffer *buffer = prof_session_find(id);

    if ( !buffer || buffer->layout.id != id )
        return -ENOENT;
    if ( !buffer->is_closed )
        return -EBUSY;

    remove_buffer(buffer);

    return 0;
}

int prof_session_invite(struct xenoprof2_invite *invite)
{
    struct prof_buffer *buffer = prof_session_find(invite->buffer), *messages;
    struct domain *d = buffer ? buffer->domain : NULL;

    if ( !is_open() )
        return -ENOTCONN;
    if ( !d || buffer->layout.id != invite->buffer || d->is_dying ||
         is_idle_domain(d) || !d->vcpu[0] )
        return -ESRCH;

    if ( !buffer->link )
    {
        messages = add_buffer(d->domain_id, 1, MESSAGE_PAGES, true);
        if ( !messages )
            return -ENOMEM;

        messages->layout.domain_type = XENOPROF2_DOMAIN_MESSAGES;
        if ( messages->layout.ring_bytes < 4 * XENOPROF2_GUEST_MAX_BYTES ||
             prof_link_create(d, messages, invite->ring_pages) )
        {
            remove_buffer(messages);
            return -ENOMEM;
        }
    }

    prof_link_update(d, invite);

    return 0;
}

static int run_source(void)
{
    int rc = sources[source_nr]->start(period);

    source_running = !rc;

    return rc;
}

static void rest_source(void)
{
    if ( source_running )
        sources[source_nr]->stop();

    source_running = false;
}

int prof_session_start(unsigned int source, unsigned int rate)
{
    int rc;

    if ( state != XENOPROF2_STATE_OPEN )
        return is_open() ? -EBUSY : -ENOTCONN;

    if ( source >= ARRAY_SIZE(sources) || !sources[source] )
        return -EOPNOTSUPP;
    if ( !sources[source]->available() )
        return -ENODEV;

    /* The notifier must see the source either running or not. */
    if ( !get_cpu_maps() )
        return -ERESTART;

    source_nr = source;
    period = SECONDS(1) / rate;
    prof_forget_ticking_cpus();

    rc = run_source();
    if ( !rc )
        state = XENOPROF2_STATE_SAMPLING;

    put_cpu_maps();

    return rc;
}

int prof_session_set_events(const struct xenoprof2_events *events)
{
    if ( state != XENOPROF2_STATE_OPEN )
        return is_open() ? -EBUSY : -ENOTCONN;

    return prof_counters_set_events(events);
}

int prof_session_set_stacks(const struct xenoprof2_stacks *stacks)
{
    if ( state != XENOPROF2_STATE_OPEN )
        return is_open() ? -EBUSY : -ENOTCONN;

    return prof_stacks_configure(stacks);
}

int prof_session_describe_pmu(struct xenoprof2_pmu *info)
{
    if ( !get_cpu_maps() )
        return -ERESTART;

    prof_counters_describe(info, !source_running);
    put_cpu_maps();

    return 0;
}

int prof_session_watch(void)
{
    if ( !is_open() )
        return -ENOTCONN;

    if ( source_running && sources[source_nr]->watch )
        sources[source_nr]->watch();

    return 0;
}

int prof_session_stop(void)
{
    if ( !is_open() )
        return -ENOTCONN;

    rest_source();
    state = XENOPROF2_STATE_OPEN;

    return 0;
}

int prof_session_open(unsigned int ring_pages)
{
    static const struct xenoprof2_events no_events;
    struct domain *currd = current->domain;

    if ( state != XENOPROF2_STATE_CLOSED )
        return -EBUSY;
    if ( !prof_is_listening(currd) )
        return -ENXIO;

    prof_unattached = add_buffer(DOMID_INVALID, nr_cpu_ids, 0, true);
    if ( !prof_unattached )
        return -ENOMEM;

    prof_set_collector(currd);
    new_domain_ring_pages = ring_pages;
    state = XENOPROF2_STATE_OPEN;
    prof_reset_ticks();
    prof_counters_set_events(&no_events);
    prof_stacks_configure(&(struct xenoprof2_stacks){});
    set_timer(&heartbeat_timer, NOW() + HEARTBEAT);

    return 0;
}

int prof_session_close(void)
{
    if ( is_open() )
    {
        rest_source();
        state = XENOPROF2_STATE_CLOSING;
        prof_forget_collector();
    }

    if ( !list_empty(&buffers) )
    {
        remove_buffer(list_first_entry(&buffers, struct prof_buffer, list));
        return -ERESTART;
    }

    state = XENOPROF2_STATE_CLOSED;

    return 0;
}

void prof_session_describe(struct xenoprof2_info *info)
{
    unsigned int i;

    *info = (struct xenoprof2_info){
        .abi_version = XENOPROF2_ABI_VERSION,
        .state = state,
        .source = source_running ? source_nr : XENOPROF2_SOURCE_NONE,
        .max_cpus = nr_cpu_ids,
        .online_cpus = num_online_cpus(),
        .ticking_cpus = prof_ticking_cpus(),
        .pages_used = prof_pages_used(),
        .pages_max = prof_pages_max(),
        .now = NOW(),
        .ticks = prof_ticks(),
        .stubs_start = XEN_VIRT_END - (unsigned long)NR_CPUS * PAGE_SIZE,
        .stubs_end = XEN_VIRT_END,
    };

    for ( i = 0; i < ARRAY_SIZE(sources); i++ )
        if ( sources[i] && sources[i]->available() )
            info->sources |= 1U << i;
}

/* Wake the collector, or clean up after one that has died. */
static void cf_check heartbeat(void *unused);
static DECLARE_SOFTIRQ_TASKLET(heartbeat_tasklet, heartbeat, NULL);

static void cf_check heartbeat(void *unused)
{
    const struct prof_buffer *buffer;

    spin_lock(&prof_lock);

    if ( is_open() && prof_has_collector() )
    {
        prof_session_watch();
        list_for_each_entry ( buffer, &buffers, list )
            if ( buffer->link )
                prof_link_remind(buffer->domain);
        prof_wake();
        set_timer(&heartbeat_timer, NOW() + HEARTBEAT);
    }
    else if ( prof_session_close() )
        set_timer(&heartbeat_timer, NOW() + MILLISECS(1));

    spin_unlock(&prof_lock);
}

/* Stopping a source waits for timers, which a timer had better not do. */
static void cf_check heartbeat_due(void *unused)
{
    tasklet_schedule(&heartbeat_tasklet);
}

/*
 * A source covers the CPUs that were online when it started, and taking a CPU
 * down rewrites interrupt routes.  So every change restarts the source.
 */
static int cf_check cpu_callback(struct notifier_block *nfb,
                                 unsigned long action, void *hcpu)
{
    if ( action != CPU_DOWN_PREPARE && action != CPU_DOWN_FAILED &&
         action != CPU_DEAD && action != CPU_ONLINE )
        return NOTIFY_DONE;

    spin_lock(&prof_lock);

    rest_source();
    if ( state == XENOPROF2_STATE_SAMPLING && action != CPU_DOWN_PREPARE )
        run_source();

    spin_unlock(&prof_lock);

    return NOTIFY_DONE;
}

static struct notifier_block cpu_nfb = {
    .notifier_call = cpu_callback,
};

static int __init cf_check session_init(void)
{
    init_timer(&heartbeat_timer, heartbeat_due, NULL, 0);
    register_cpu_notifier(&cpu_nfb);

    return 0;
}
__initcall(session_init);
