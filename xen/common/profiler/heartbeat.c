/* SPDX-License-Identifier: GPL-2.0-only */

#include "arch.h"
#include "domains.h"
#include "heartbeat.h"
#include "session.h"
#include "wake.h"

#define BEAT_INTERVAL MILLISECS(250)

/* Leaves the CPU to its vCPU between two steps of long work. */
#define STEP_INTERVAL MILLISECS(1)

/* How often to poll for wake-ups that an NMI cannot deliver itself. */
#define POLL_INTERVAL MILLISECS(10)

static struct timer beat_timer;
static struct tasklet beat_tasklet;

/* Under the session's lock; 0 while the heartbeat is stopped. */
static s_time_t next_beat;

static void beat(void)
{
    bool expects_nmis = prof_arch_watch();

    if ( prof_session_is_open() )
    {
        prof_session_watch();
        prof_domains_watch();
    }

    next_beat =
        expects_nmis || !prof_session_is_closed() ? NOW() + BEAT_INTERVAL : 0;
}

/* Returns when to run again, or 0 for never. */
static s_time_t work(void)
{
    bool has_more;

    if ( next_beat && NOW() >= next_beat )
        beat();

    if ( prof_session_is_open() && prof_has_collector() )
        has_more = prof_domains_step();
    else
        has_more = prof_session_close();

    if ( has_more )
        return NOW() + STEP_INTERVAL;
    if ( prof_has(WAKE) || !prof_session_is_open() )
        return next_beat;

    prof_wake_if_asked();

    return NOW() + POLL_INTERVAL;
}

static void cf_check run(void *unused)
{
    s_time_t next = NOW() + STEP_INTERVAL;

    if ( prof_trylock() )
    {
        next = work();
        prof_unlock();
    }

    if ( next )
        set_timer(&beat_timer, next);
}

void prof_heartbeat_now(void)
{
    tasklet_schedule(&beat_tasklet);
}

/*
 * Defer to a tasklet: stopping a source waits for timers, which a timer's
 * function should not do.
 */
static void cf_check timer_expired(void *unused)
{
    prof_heartbeat_now();
}

void prof_heartbeat_start(void)
{
    ASSERT(prof_is_locked());

    if ( !next_beat )
        next_beat = NOW() + BEAT_INTERVAL;
    prof_heartbeat_now();
}

bool prof_heartbeat_is_running(void)
{
    ASSERT(prof_is_locked());

    return next_beat;
}

void prof_heartbeat_init(void)
{
    softirq_tasklet_init(&beat_tasklet, run, NULL);
    init_timer(&beat_timer, timer_expired, NULL, 0);
}

void prof_heartbeat_exit(void)
{
    kill_timer(&beat_timer);
    tasklet_kill(&beat_tasklet);
}
