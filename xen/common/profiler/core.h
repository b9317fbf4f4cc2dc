/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The profiler's core.  It has no per-CPU section, calls no init code and adds
 * no field to a struct of Xen's, so it can also be loaded into a running Xen.
 *
 * Whoever loads it, as builtin.c and livepatch.c do, calls prof_init(), and
 * from then on gives it the hypercall, each NMI and each CPU's coming and
 * going.  All other calls of xen/profiler.h are extras, which the core does
 * without.
 */

#ifndef PROFILER_CORE_H
#define PROFILER_CORE_H

#include "compat.h"

#define PROF_DEFAULT_MAX_BYTES MB(256)

struct prof_settings {
    unsigned int extras;                 /* XENOPROF2_EXTRA_* */
    unsigned int hypercall;              /* The number by which it is called. */
    const char *patch_start, *patch_end; /* Its code, if it is a live patch. */
    unsigned long max_pages;
    unsigned int fail_one_in; /* Of the allocations, in a debug build. */

    /* Keeps vPMU off, or lets it go again.  Fails if it is on. */
    bool (*reserve_vpmu)(bool is_reserved);
};

int prof_init(const struct prof_settings *settings);

/* -EBUSY until the session is closed, and no NMI of ours can still come. */
int prof_exit(void);

long prof_hypercall(int op, XEN_GUEST_HANDLE_PARAM(void) arg);
int cf_check prof_cpu_callback(struct notifier_block *block,
                               unsigned long action, void *cpu);

/* Constant from init to exit. */
extern struct prof_settings prof_settings;
#define prof_has(extra) (prof_settings.extras & XENOPROF2_EXTRA_##extra)

struct prof_cpu {
    /* Written only by that CPU while a source runs, and else under the lock. */
    bool is_asleep;
    uint64_t taken; /* Since the session was opened. */
    struct prof_meter *meter;

    bool must_wake; /* Atomic. */

    /* Written by the scan of vcpus.c, under the lock. */
    const struct vcpu *waiter; /* One that waited for this CPU, or NULL. */
    unsigned int round, nr_waiters;
} __cacheline_aligned;

/* One for each possible CPU, from init to exit. */
extern struct prof_cpu *prof_cpus;
#define prof_this_cpu() (&prof_cpus[smp_processor_id()])

/*
 * Locking.  From the outermost:
 *
 *  1. The CPU maps' lock, of which the session's holder only tries the reader's
 *     side.
 *  2. The session's lock, for all state of the profiler that says no other.
 *     It is held with interrupts on.  Only CPU hotplug and a microcode load
 *     wait for it; all others try, and come back later.
 *  3. A domain's own lock, for its link (link.h).
 *
 * NMIs and interrupts take none.  What they use is first made unreachable, and
 * freed only after prof_synchronize(), or once its domain is paused for good.
 *
 * Buffers are allocated and freed outside the lock, a ring at a time.  Between
 * begin and end, prof_trylock() fails, so only the source can have changed.
 */
bool prof_trylock(void);
void prof_lock(void);
void prof_unlock(void);
void prof_begin_allocating(void);
void prof_end_allocating(void);

/* For assertions. */
bool prof_is_locked(void);
bool prof_is_allocating(void);

#endif /* PROFILER_CORE_H */
