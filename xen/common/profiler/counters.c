/* SPDX-License-Identifier: GPL-2.0-only */
/* The two sources that use the counters: one samples, and one only counts. */

#include "counters.h"
#include "inject.h"
#include "meter.h"
#include "period_control.h"
#include "wake.h"

/* One event on one CPU. */
struct channel {
    struct prof_counter *counter;
    uint64_t count; /* The event's total count at the next overflow. */
    struct prof_period_control period_control;
};

/* Used only by its own CPU, with interrupts off. */
struct cpu_state {
    bool is_armed; /* The interrupt handler owns the channels. */
    struct prof_pmu pmu;
    struct prof_meter meter;
    struct prof_budget budget;
    struct channel channels[PROF_MAX_COUNTERS];
    unsigned int interrupts, interrupts_at_last_watch;
    int error;
};

/* Written under the session's lock, and constant while a source runs. */
static struct xenoprof2_events events;
/* The first nr_sampled events are sampled; the rest are only counted. */
static unsigned int nr_sampled;
static s_time_t target_interval;
static struct cpu_state **states; /* NULL for a CPU that is offline. */
static bool holds_pmu;
static struct xenoprof2_pmu last_survey;

/* A loaded counter is negative until it overflows. */
static bool has_overflowed(const struct prof_counter *counter, uint64_t value)
{
    return value <= counter->count_mask / 2;
}

static uint64_t next_load(struct channel *channel, uint64_t count)
{
    uint64_t load = min(channel->period_control.deadline - count,
                        channel->counter->max_load);

    channel->count = count + load;

    return load;
}

static bool handle_overflow(struct cpu_state *state, unsigned int event,
                            const struct cpu_user_regs *regs, s_time_t now)
{
    struct channel *channel = &state->channels[event];
    struct prof_period_control *control = &channel->period_control;
    uint64_t since_overflow = prof_counter_read(channel->counter);
    struct prof_counter_reading reading = { channel->count + since_overflow,
                                            now };

    if ( !has_overflowed(channel->counter, since_overflow) )
        return false;

    /* A period longer than max_load takes several overflows. */
    if ( reading.count >= control->deadline )
    {
        const struct prof_cause cause = {
            .period = control->period,
            .event = event,
            .excluded_modes = events.events[event].excluded_modes,
            .throttled = control->stretch,
        };

        prof_sample_event(regs, PROF_PMU_TRIGGER, &cause);
        reading.awake = prof_meter_awake(&state->meter, now);
        prof_period_control_advance(control, &state->budget, &reading);
    }

    prof_counter_load(channel->counter, next_load(channel, reading.count));

    return true;
}

unsigned int prof_counters_interrupt(const struct cpu_user_regs *regs)
{
    struct cpu_state *const *all = ACCESS_ONCE(states);
    struct cpu_state *state = all ? all[smp_processor_id()] : NULL;
    unsigned int i, nr_overflows = 0;
    uint64_t global;
    s_time_t now;

    if ( !state || !ACCESS_ONCE(state->is_armed) )
        return 0;

    /* Pause, or this handler's events would count against the sampled code. */
    global = prof_pmu_pause(&state->pmu);

    now = NOW();
    state->interrupts++;
    for ( i = 0; i < nr_sampled; i++ )
        nr_overflows += handle_overflow(state, i, regs, now);
    if ( nr_overflows )
        prof_budget_spend(&state->budget, now, NOW());

    prof_pmu_resume(&state->pmu, global);

    return nr_overflows;
}

static bool is_claimed(const struct cpu_state *state, unsigned int nr_events,
                       const struct prof_counter *counter)
{
    while ( nr_events-- )
        if ( state->channels[nr_events].counter == counter )
            return true;

    return false;
}

/* Fixed counters come first in the list, which keeps general ones free. */
static int assign(struct cpu_state *state, unsigned int event)
{
    uint64_t config = events.events[event].config;
    struct prof_pmu *pmu = &state->pmu;
    struct prof_counter *c;

    if ( pmu->info.state != XENOPROF2_PMU_USABLE )
        return -ENODEV;
    if ( config & ~pmu->info.config_mask )
        return -EINVAL;

    for ( c = pmu->counters; c < pmu->counters + pmu->nr_counters; c++ )
    {
        if ( prof_counter_can_count(pmu, c, config) &&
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

    if ( i < nr_sampled )
    {
        prof_period_control_init(
            &channel->period_control, event->period,
            event->flags & XENOPROF2_EVENT_FOLLOW_RATE ? target_interval : 0,
            nr_sampled, NOW());
        load = next_load(channel, 0);
    }
    else
    {
        unsigned int n = state->meter.nr_counters++;

        state->meter.counts[n].counter = channel->counter;
        state->meter.counts[n].mask = channel->counter->count_mask;
    }

    return prof_counter_start(&state->pmu, channel->counter, event->config,
                              load)
               ? 0
               : -EIO;
}

static bool any_overflowed(const struct cpu_state *state)
{
    unsigned int i;

    for ( i = 0; i < nr_sampled; i++ )
    {
        const struct prof_counter *counter = state->channels[i].counter;

        if ( has_overflowed(counter, prof_counter_read(counter)) )
            return true;
    }

    return false;
}

static void cf_check start_on_cpu(void *unused)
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
        prof_pmu_expect_interrupts(i < nr_sampled);
        state->error = start_channel(state, i);
    }

    if ( state->error )
        return;

    prof_meter_start(&state->meter);

    if ( nr_sampled )
    {
        barrier();
        ACCESS_ONCE(state->is_armed) = true;
        prof_pmu_enable_interrupt();
        if ( any_overflowed(state) )
            prof_pmu_force_interrupt();
    }
}

static void cf_check stop_on_cpu(void *unused)
{
    struct cpu_state *state = states[smp_processor_id()];

    if ( !state )
        return;

    if ( nr_sampled )
        prof_pmu_expect_interrupts(nr_sampled);

    barrier();
    ACCESS_ONCE(state->is_armed) = false;
    barrier();

    prof_meter_stop();
    prof_pmu_stop(&state->pmu);
}

/*
 * Reads the meter before its counters wrap.  Also restarts a sampling counter
 * whose NMI was lost, as happens when live patching takes that NMI.
 */
static void cf_check watch_on_cpu(void *unused)
{
    struct cpu_state *state = states[smp_processor_id()];

    prof_read_meter();

    if ( !state || !state->is_armed )
        return;

    if ( ACCESS_ONCE(state->interrupts) == state->interrupts_at_last_watch &&
         any_overflowed(state) )
        prof_pmu_force_interrupt();

    state->interrupts_at_last_watch = ACCESS_ONCE(state->interrupts);
}

static void cf_check watch(void)
{
    on_each_cpu(watch_on_cpu, NULL, 1);
}

static void free_states(struct cpu_state **all)
{
    unsigned int cpu;

    for ( cpu = 0; all && cpu < nr_cpu_ids; cpu++ )
        xfree(all[cpu]);
    xfree(all);
}

static struct cpu_state **allocate_states(void)
{
    struct cpu_state **all = xzalloc_array(struct cpu_state *, nr_cpu_ids);
    unsigned int cpu;

    for_each_online_cpu ( cpu )
    {
        if ( !all || !(all[cpu] = prof_or_null(xzalloc(struct cpu_state))) )
        {
            free_states(all);
            return NULL;
        }
    }

    smp_wmb(); /* An interrupt may read the states at once. */

    return all;
}

static void cf_check stop_all(void)
{
    struct cpu_state **all = states;

    ASSERT(prof_is_locked());

    if ( all )
    {
        on_each_cpu(stop_on_cpu, NULL, 1);
        prof_wants_switches = false;
        if ( nr_sampled )
            prof_pmu_set_sampling(false);

        ACCESS_ONCE(states) = NULL;
        prof_synchronize();
        free_states(all);
    }

    if ( holds_pmu )
        prof_settings.reserve_vpmu(false);

    holds_pmu = false;
}

static int start_all(void)
{
    unsigned int cpu;
    int rc = -ENOMEM;

    ASSERT(prof_is_locked() && !states);

    if ( events.nr_events )
    {
        prof_probe_host(&last_survey, false);
        holds_pmu = prof_settings.reserve_vpmu(true);
        if ( !holds_pmu )
            return -EBUSY;
    }

    ACCESS_ONCE(states) = allocate_states();
    if ( states )
    {
        prof_wants_switches = prof_has(SWITCH);
        if ( nr_sampled )
            prof_pmu_set_sampling(true);
        on_each_cpu(start_on_cpu, NULL, 1);

        rc = 0;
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

    nr_sampled = events.nr_events - events.nr_counted;
    target_interval = interval;

    for ( i = 0; i < nr_sampled; i++ )
        if ( !events.events[i].period )
            return -EINVAL;

    return nr_sampled ? start_all() : -EINVAL;
}

static int cf_check start_counting(s_time_t unused)
{
    nr_sampled = 0;

    return start_all();
}

/* Only a probe shows whether counters work; it is too costly for get_info. */
static bool cf_check may_sample(void)
{
    return prof_has(IDLE);
}

static bool cf_check may_count(void)
{
    return prof_has(IDLE) && prof_has(SWITCH);
}

const struct prof_source prof_counters_source = {
    .available = may_sample,
    .start = start_sampling,
    .stop = stop_all,
    .watch = watch,
};

const struct prof_source prof_meter_source = {
    .available = may_count,
    .start = start_counting,
    .stop = stop_all,
    .watch = watch,
};

int prof_counters_set_events(const struct xenoprof2_events *wanted)
{
    unsigned int i;

    ASSERT(prof_is_locked() && !states);

    if ( wanted->nr_events > XENOPROF2_MAX_EVENTS ||
         wanted->nr_counted > wanted->nr_events )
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

void prof_pmu_merge(struct xenoprof2_pmu *common,
                    const struct xenoprof2_pmu *cpu)
{
    common->state = max(common->state, cpu->state);
    common->flags |= cpu->flags;
    common->version = min(common->version, cpu->version);
    common->general = min(common->general, cpu->general);
    common->general_free = min(common->general_free, cpu->general_free);
    common->fixed_free &= cpu->fixed_free;
    common->width = min(common->width, cpu->width);
    common->missing_events |= cpu->missing_events;
    common->config_mask &= cpu->config_mask;
}

void prof_counters_describe(struct xenoprof2_pmu *info, bool nmis_are_quiet)
{
    if ( !may_sample() )
        *info = (struct xenoprof2_pmu){ .state = XENOPROF2_PMU_ABSENT };
    else if ( holds_pmu )
        *info = last_survey;
    else
        prof_probe_host(info, nmis_are_quiet);
}
