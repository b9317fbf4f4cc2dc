/* SPDX-License-Identifier: GPL-2.0-only */

#include "arch.h"
#include "heartbeat.h"
#include "session.h"
#include "wake.h"

struct prof_settings __read_mostly prof_settings;
struct prof_cpu *__read_mostly prof_cpus;

static DEFINE_SPINLOCK(session_lock);
static bool is_allocating;

bool prof_trylock(void)
{
    if ( !spin_trylock(&session_lock) )
        return false;
    if ( !is_allocating )
        return true;

    spin_unlock(&session_lock);

    return false;
}

void prof_lock(void)
{
    spin_lock(&session_lock);
}

void prof_unlock(void)
{
    spin_unlock(&session_lock);
}

void prof_begin_allocating(void)
{
    ASSERT(prof_is_locked() && !is_allocating);
    is_allocating = true;
    prof_unlock();
}

void prof_end_allocating(void)
{
    prof_lock();
    ASSERT(is_allocating);
    is_allocating = false;
}

bool prof_is_locked(void)
{
    return spin_is_locked(&session_lock);
}

bool prof_is_allocating(void)
{
    return ACCESS_ONCE(is_allocating);
}

int prof_init(const struct prof_settings *settings)
{
    struct prof_cpu *cpus = xzalloc_array(struct prof_cpu, nr_cpu_ids);
    int rc;

    ASSERT(!prof_cpus);
    prof_settings = *settings;

    rc = cpus ? prof_arch_init() : -ENOMEM;
    if ( rc )
    {
        xfree(cpus);
        return rc;
    }

    prof_heartbeat_init();

    prof_lock();
    prof_cpus = cpus;
    prof_unlock();

    return 0;
}

int prof_exit(void)
{
    struct prof_cpu *cpus = NULL;

    if ( !prof_trylock() )
        return -EBUSY;

    if ( prof_session_is_closed() && !prof_heartbeat_is_running() )
        SWAP(cpus, prof_cpus);
    prof_unlock();

    if ( !cpus )
        return -EBUSY;

    prof_heartbeat_exit();
    prof_arch_exit();
    prof_synchronize();
    xfree(cpus);

    return 0;
}
