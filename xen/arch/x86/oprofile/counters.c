/* SPDX-License-Identifier: GPL-2.0-only */

#include "counters.h"
#include "inject.h"
#include "meter.h"
#include "probe.h"
#include "rhythm.h"
#include "sample.h"

/* Counters that keep overflowing inside the NMI are left to watch_cpu(). */
#define MAX_PASSES 4

struct channel {
    struct prof_counter *counter;
    uint64_t count; /* What it will have counted when it overflows. */
    struct prof_rhythm rhythm;
};

struct cpu_state {
    struct prof_pmu pmu;
    struct prof_meter meter;
    struct prof_budget budget;
    struct channel channels[PROF_MAX_COUNTERS];
    unsigned int nmis, nmis_at_last_watch;
    int error;
};

/* Constant while a source runs. */
static struct xenoprof2_events events;
static bool sampling;
static s_time_t target_interval;
static struct cpu_state *states[NR_CPUS];
static bool holds_pmu;
static struct xenoprof2_pmu last_survey;

/* Set while the NMI handler owns the channels. */
static DEFINE_PER_CPU(struct cpu_state *, armed);

static uint64_t next_load(struct channel *channel, uint64_t count)
{
    uint64_t load =
        min(channel->rhythm.deadline - count, channel->counter->max_load);

    channel->count = count + load;

    return load;
}

static bool serve(struct cpu_state *state, unsigned int event,
                  const struct cpu_user_regs *regs, s_time_t now)
{
    struct channel *channel = &state->channels[event];
    struct prof_rhythm *rhythm = &channel->rhythm;
    uint64_t beyond = prof_counter_read(channel->counter);
    struct prof_moment moment = { channel->count + beyond, now };
    struct prof_cause cause = {
        .period = rhythm->period,
        .event = event,
        .excluded_modes = events.events[event].excluded_modes,
        .throttled = rhythm->stretch,
    };
    bool is_due = moment.count >= rhythm->deadline;

    if ( !prof_counter_overflowed(channel->counter, beyond) )
        return false;

    /* A period beyond the counter's reach takes several loads. */
    if ( is_due )
    {
        moment.awake = prof_meter_awake(&state->meter, now);
        prof_rhythm_advance(rhythm, &state->budget, &moment);
    }

    prof_counter_load(channel->counter, next_load(channel, moment.count));
    if ( is_due )
        prof_sample_event(regs, &cause);

    return true;
}

bool prof_counters_nmi(const struct cpu_user_regs *regs)
{
    struct cpu_state *state = ACCESS_ONCE(this_cpu(armed));
    unsigned int pass, i, served = 0;
    s_time_t now;

    if ( !state )
        return false;

    now = NOW();
    state->nmis++;

    /* An overflow raises no NMI while LVTPC is masked, so look again after. */
    for ( pass = 0; pass < MAX_PASSES; pass++ )
    {
        unsigned int before = served;

        for ( i = 0; i < events.nr_events; i++ )
            served += serve(state, i, regs, now);

        if ( pass && served == before )
            break;

        prof_pmu_acknowledge(&state->pmu);
    }

    if ( !served )
        return false;

    prof_pmu_expect_nmis(served - 1 + nmi_watchdog_due());
    prof_budget_spend(&state->budget, now, NOW());

    return true;
}

static bool is_claimed(const struct cpu_state *state, unsigned int nr_events,
                       const struct prof_counter *counter)
{
    while ( nr_events-- )
        if ( state->channels[nr_events].counter == counter )
            return true;

    return false;
}

/* Fixed counters come first in the list, so the general ones are spared. */
static int assign(struct cpu_state *state, unsigned int event)
{
    uint64_t config = events.events[event].config;
    struct prof_pmu *pmu = &state->pmu;
    bool needs_fixed = pmu->info.driver == XENOPROF2_DRIVER_INTEL &&
                       config == XENOPROF2_INTEL_REF_CYCLES;
    struct prof_counter *c;

    if ( pmu->info.state != XENOPROF2_PMU_USABLE )
        return -ENODEV;
    if ( config & ~pmu->info.config_mask )
        return -EINVAL;

    for ( c = pmu->counters; c < pmu->counters + pmu->nr_counters; c++ )
    {
        if ( (c->fixed_config ? c->fixed_config == config : !needs_fixed) &&
             !is_claimed(state, event, c) )
        {
            state->channels[event].counter = c;
            return 0;
        }
    }

    return -ENOSPC;
}

static int start_channel(struct cpu_state *state, unsigned int i)
{
    const struct xenoprof2_event *event = &events.events[i];
    struct channel *channel = &state->channels[i];
    uint64_t load = 0;

    if ( sampling )
    {
        prof_rhythm_init(
            &channel->rhythm, event->period,
            event->flags & XENOPROF2_EVENT_FOLLOW_RATE ? target_interval : 0,
            events.nr_events, NOW());
        load = next_load(channel, 0);
    }
    else
        state->meter.counters[state->meter.nr_counters++] = channel->counter;

    return prof_counter_start(&state->pmu, channel->counter, event->config,
                              load)
               ? 0
               : -EIO;
}

/* Have an NMI serve the counters, though they may have raised theirs. */
static void nudge(void)
{
    prof_pmu_expect_nmis(1);
    prof_send_nmi(smp_processor_id());
}

static bool any_overflowed(const struct cpu_state *state)
{
    unsigned int i;

    for ( i = 0; i < events.nr_events; i++ )
    {
        const struct prof_counter *counter = state->channels[i].counter;

        if ( prof_counter_overflowed(counter, prof_counter_read(counter)) )
            return true;
    }

    return false;
}

static void cf_check start_cpu(void *unused)
{
    struct cpu_state *state = states[smp_processor_id()];
    unsigned int i;

    if ( events.nr_events )
        prof_probe_cpu(&state->pmu);

    for ( i = 0; i < events.nr_events && !state->error; i++ )
        state->error = assign(state, i);

    /* The first counters may overflow before the last has been started. */
    for ( i = 0; i < events.nr_events && !state->error; i++ )
    {
        prof_pmu_expect_nmis(sampling);
        state->error = start_channel(state, i);
    }

    if ( state->error )
        return;

    prof_meter_start(&state->meter);

    if ( sampling )
    {
        barrier();
        ACCESS_ONCE(this_cpu(armed)) = state;
        apic_write(APIC_LVTPC, APIC_DM_NMI);
        if ( any_overflowed(state) )
            nudge();
    }
}

static void cf_check stop_cpu(void *unused)
{
    struct cpu_state *state = states[smp_processor_id()];

    if ( !state )
        return;

    if ( sampling )
        prof_pmu_expect_nmis(events.nr_events);

    barrier();
    ACCESS_ONCE(this_cpu(armed)) = NULL;
    barrier();

    prof_meter_stop();
    prof_pmu_stop(&state->pmu);
}

/* Counters wrap, and a live patch can swallow the NMI that would reload one. */
static void cf_check watch_cpu(void *unused)
{
    struct cpu_state *state = this_cpu(armed);

    profiler_read_meter();

    if ( !state )
        return;

    if ( ACCESS_ONCE(state->nmis) == state->nmis_at_last_watch &&
         any_overflowed(state) )
        nudge();

    state->nmis_at_last_watch = ACCESS_ONCE(state->nmis);
}

static void cf_check watch(void)
{
    on_each_cpu(watch_cpu, NULL, 1);
}

static void cf_check stop_all(void)
{
    unsigned int cpu;

    on_each_cpu(stop_cpu, NULL, 1);
    profiler_has_meters = false;

    for ( cpu = 0; cpu < nr_cpu_ids; cpu++ )
        XFREE(states[cpu]);

    if ( holds_pmu )
        vpmu_unreserve();

    holds_pmu = false;
}

static int start_all(void)
{
    unsigned int cpu;
    int rc = 0;

    if ( events.nr_events )
    {
        prof_probe_host(&last_survey, false);
        holds_pmu = vpmu_reserve();
        if ( !holds_pmu )
            return -EBUSY;
    }

    for_each_online_cpu ( cpu )
        if ( !(states[cpu] = prof_or_null(xzalloc(struct cpu_state))) )
            rc = -ENOMEM;

    if ( !rc )
    {
        profiler_has_meters = true;
        on_each_cpu(start_cpu, NULL, 1);
        for_each_online_cpu ( cpu )
            rc = rc ?: states[cpu]->error;
    }

    if ( rc )
        stop_all();

    return rc;
}

static int cf_check start_sampling(s_time_t interval)
{
    unsigned int i;

    for ( i = 0; i < events.nr_events; i++ )
        if ( !events.events[i].period )
            return -EINVAL;

    sampling = true;
    target_interval = interval;

    return events.nr_events ? start_all() : -EINVAL;
}

static int cf_check start_counting(s_time_t unused)
{
    sampling = false;

    return start_all();
}

/* Only a probe can tell, and that is too much for each get_info. */
static bool cf_check worth_trying(void)
{
    return true;
}

const struct prof_source prof_counters_source = {
    .available = worth_trying,
    .start = start_sampling,
    .stop = stop_all,
    .watch = watch,
};

const struct prof_source prof_meter_source = {
    .available = worth_trying,
    .start = start_counting,
    .stop = stop_all,
    .watch = watch,
};

int prof_counters_set_events(const struct xenoprof2_events *wanted)
{
    unsigned int i;

    if ( wanted->nr_events > XENOPROF2_MAX_EVENTS || wanted->reserved )
        return -EINVAL;
    if ( wanted->nr_events > PROF_MAX_COUNTERS )
        return -ENOSPC;

    for ( i = 0; i < wanted->nr_events; i++ )
    {
        const struct xenoprof2_event *event = &wanted->events[i];

        if ( event->reserved || (event->flags & ~XENOPROF2_EVENT_FOLLOW_RATE) ||
             event->excluded_modes >> (XENOPROF2_MODE_IDLE + 1) )
            return -EINVAL;
        if ( event->period && (event->period < XENOPROF2_MIN_PERIOD ||
                               event->period > XENOPROF2_MAX_PERIOD) )
            return -ERANGE;
    }

    events = *wanted;

    return 0;
}

void prof_counters_describe(struct xenoprof2_pmu *info, bool nmis_are_quiet)
{
    if ( holds_pmu )
        *info = last_survey;
    else
        prof_probe_host(info, nmis_are_quiet);
}
