/* SPDX-License-Identifier: GPL-2.0-only */

#include "arch.h"
#include "domains.h"
#include "health.h"
#include "heartbeat.h"
#include "inject.h"
#include "session.h"
#include "wake.h"

static const struct prof_source *const sources[] = {
    [XENOPROF2_SOURCE_TIMER] = &prof_timer_source,
    [XENOPROF2_SOURCE_NMI_TIMER] = &prof_nmi_timer_source,
    [XENOPROF2_SOURCE_COUNTERS] = &prof_counters_source,
    [XENOPROF2_SOURCE_METER] = &prof_meter_source,
};

/* All under the session's lock. */
static unsigned int state = XENOPROF2_STATE_CLOSED;
static unsigned int source_nr;
static s_time_t period;
static bool has_meter; /* The meter runs together with a timer source. */
static bool scans_vcpus;
static bool wakes_at_beats;
static bool source_running; /* False during CPU hotplug or a hold. */
static unsigned int nr_holds;

bool __read_mostly prof_wants_idle;

bool prof_session_is_sampling(void)
{
    ASSERT(prof_is_locked());

    return state == XENOPROF2_STATE_SAMPLING;
}

bool prof_session_is_open(void)
{
    return prof_session_is_sampling() || state == XENOPROF2_STATE_OPEN;
}

bool prof_session_is_closed(void)
{
    ASSERT(prof_is_locked());

    return state == XENOPROF2_STATE_CLOSED;
}

/* For operations that need an open session that is not sampling. */
static int check_stopped(void)
{
    if ( prof_session_is_sampling() )
        return -EBUSY;

    return prof_session_is_open() ? 0 : -ENOTCONN;
}

static void stop_source_helpers(void)
{
    prof_vcpus_stop();
    prof_health_stop();
    if ( has_meter )
        prof_meter_source.stop();
}

/* The caller must prevent CPU hotplug. */
static int run_source(void)
{
    int rc = -ENODEV;

    ASSERT(prof_is_locked() && !source_running && !nr_holds);

    if ( sources[source_nr]->available() &&
         (!has_meter || prof_meter_source.available()) )
        rc = has_meter ? prof_meter_source.start(period) : 0;
    if ( rc )
        return rc;

    rc = prof_health_start(period) ?: sources[source_nr]->start(period);
    if ( rc )
        stop_source_helpers();
    else if ( scans_vcpus )
        prof_vcpus_start(period);

    source_running = !rc;

    return rc;
}

static void pause_source(void)
{
    ASSERT(prof_is_locked());

    if ( !source_running )
        return;

    sources[source_nr]->stop();
    stop_source_helpers();
    source_running = false;
}

static bool should_restart_source(void)
{
    return prof_session_is_sampling() && !source_running && !nr_holds;
}

int prof_session_start(const struct xenoprof2_start *settings)
{
    unsigned int source = settings->source;
    int rc = check_stopped();

    if ( rc )
        return rc;
    if ( source >= ARRAY_SIZE(sources) || !sources[source] )
        return -EOPNOTSUPP;
    if ( (settings->flags & XENOPROF2_START_METER) &&
         source >= XENOPROF2_SOURCE_COUNTERS )
        return -EINVAL;
    if ( nr_holds || !get_cpu_maps() )
        return -EAGAIN;

    source_nr = source;
    period = SECONDS(1) / settings->rate;
    has_meter = settings->flags & XENOPROF2_START_METER;
    scans_vcpus = settings->flags & XENOPROF2_START_SCAN;

    rc = run_source();
    if ( !rc )
        state = XENOPROF2_STATE_SAMPLING;

    put_cpu_maps();

    return rc;
}

int prof_session_set_events(const struct xenoprof2_events *events)
{
    return check_stopped() ?: prof_counters_set_events(events);
}

int prof_session_set_stacks(const struct xenoprof2_stacks *stacks)
{
    return check_stopped() ?: prof_stacks_configure(stacks);
}

int prof_session_describe_pmu(struct xenoprof2_pmu *info)
{
    if ( nr_holds || !get_cpu_maps() )
        return -EAGAIN;

    prof_counters_describe(info, !source_running);
    put_cpu_maps();

    /* The heartbeat must expire the late NMI that the probe expects. */
    prof_heartbeat_start();

    return 0;
}

int prof_session_read_meters(void)
{
    if ( !prof_session_is_open() )
        return -ENOTCONN;

    if ( source_running && sources[source_nr]->watch )
        sources[source_nr]->watch();
    if ( source_running && has_meter )
        prof_meter_source.watch();

    return 0;
}

void prof_session_watch(void)
{
    if ( should_restart_source() && get_cpu_maps() )
    {
        run_source();
        put_cpu_maps();
    }

    prof_session_read_meters();
    if ( source_running && source_nr != XENOPROF2_SOURCE_METER )
        prof_health_check();
    if ( wakes_at_beats )
        prof_wake();
}

int prof_session_stop(void)
{
    if ( !prof_session_is_open() )
        return -ENOTCONN;

    pause_source();
    state = XENOPROF2_STATE_OPEN;

    return 0;
}

static void reset_cpus(void)
{
    unsigned int cpu;

    /* Without the idle loop's hook, all of an idle vCPU's time is sleep. */
    for ( cpu = 0; cpu < nr_cpu_ids; cpu++ )
    {
        prof_cpus[cpu].is_asleep = !prof_has(IDLE);
        prof_cpus[cpu].taken = 0;
    }

    smp_wmb();
    prof_wants_idle = prof_has(IDLE);

    /* Wake sleeping CPUs, so that each sets is_asleep when it sleeps again. */
    prof_synchronize();
}

int prof_session_open(const struct xenoprof2_open *settings)
{
    static const struct xenoprof2_events no_events;
    static const struct xenoprof2_stacks no_stacks;
    struct domain *currd = current->domain;
    int rc;

    if ( !prof_session_is_closed() )
        return -EBUSY;
    if ( !prof_is_listening(currd) )
        return -ENXIO;

    rc = prof_domains_open(settings->ring_pages);
    if ( rc )
        return rc;

    state = XENOPROF2_STATE_OPEN;
    wakes_at_beats = settings->abi_version == 1;
    prof_set_collector(currd);
    prof_counters_set_events(&no_events);
    prof_stacks_configure(&no_stacks);
    reset_cpus();
    prof_heartbeat_start();

    return 0;
}

int prof_session_close(void)
{
    int rc;

    if ( prof_session_is_open() )
    {
        pause_source();
        state = XENOPROF2_STATE_CLOSING;
        prof_wants_idle = false;
        prof_forget_collector();
    }

    rc = prof_domains_close();
    if ( !rc )
        state = XENOPROF2_STATE_CLOSED;

    return rc;
}

void prof_session_describe(struct xenoprof2_info *info)
{
    unsigned int i;

    ASSERT(prof_is_locked());

    *info = (struct xenoprof2_info){
        .abi_version = XENOPROF2_ABI_VERSION,
        .state = state,
        .source = source_running ? source_nr : XENOPROF2_SOURCE_NONE,
        .max_cpus = nr_cpu_ids,
        .online_cpus = num_online_cpus(),
        .extras = prof_settings.extras,
        .pages_used = prof_pages_used(),
        .pages_max = prof_settings.max_pages,
        .now = NOW(),
        .injected_failures = prof_injected_failures(),
        .patch_start = (unsigned long)prof_settings.patch_start,
        .patch_end = (unsigned long)prof_settings.patch_end,
        .is_at_rest = prof_session_is_closed() && !prof_heartbeat_is_running(),
    };

    for ( i = 0; i < ARRAY_SIZE(sources); i++ )
        if ( sources[i] && sources[i]->available() )
            info->sources |= 1U << i;

    prof_health_describe(info);
    prof_arch_describe(info);
}

/* The caller holds the CPU maps' lock. */
void prof_hold_source(bool is_held)
{
    if ( !prof_has(MICROCODE) )
        return;

    prof_lock();

    nr_holds += is_held ? 1 : -1;
    pause_source();
    if ( should_restart_source() )
        run_source();

    prof_unlock();
}

/* A source covers the CPUs online at its start, so hotplug restarts it. */
int cf_check prof_cpu_callback(struct notifier_block *block,
                               unsigned long action, void *cpu)
{
    if ( action != CPU_DOWN_PREPARE && action != CPU_DOWN_FAILED &&
         action != CPU_DEAD && action != CPU_ONLINE )
        return NOTIFY_DONE;

    prof_lock();

    pause_source();
    if ( action != CPU_DOWN_PREPARE && should_restart_source() )
        run_source();

    prof_unlock();

    return NOTIFY_DONE;
}
