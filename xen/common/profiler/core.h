/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The profiler's core.  It has no per-CPU section, calls no init code and adds
 * no field to Xen's structs, so it can also be loaded into a running Xen.
 *
 * A loader (builtin.c or livepatch.c) calls prof_init(), and from then on
 * passes the core the hypercall, each NMI and each CPU hotplug event.  All
 * other calls of xen/profiler.h are optional "extras" (XENOPROF2_EXTRA_*).
 */

#ifndef PROFILER_CORE_H
#define PROFILER_CORE_H

#include "compat.h"

#define PROF_DEFAULT_MAX_BYTES MB(256)

struct prof_settings {
    unsigned int extras;                 /* XENOPROF2_EXTRA_* */
    unsigned int hypercall;              /* The hypercall's number. */
    const char *patch_start, *patch_end; /* Only for a live patch. */
    unsigned long max_pages;
    /* Debug builds fail one allocation in this many. */
    unsigned int fail_one_in;

    /* Keeps vPMU off, or releases it.  Fails if vPMU is on. */
    bool (*reserve_vpmu)(bool is_reserved);
};

int prof_init(const struct prof_settings *settings);

/* Returns -EBUSY while the session is open, or an NMI of ours can come. */
int prof_exit(void);

long prof_hypercall(int op, XEN_GUEST_HANDLE_PARAM(void) arg);
int cf_check prof_cpu_callback(struct notifier_block *block,
                               unsigned long action, void *cpu);

/* Constant from init to exit. */
extern struct prof_settings prof_settings;
#define prof_has(extra) (prof_settings.extras & XENOPROF2_EXTRA_##extra)

struct prof_cpu {
    /* Written by this CPU while a source runs, else under the session lock. */
    bool is_asleep;
    uint64_t taken; /* Samples since the session was opened. */
    struct prof_meter *meter;

    bool must_wake; /* Atomic. */

    /* Written by the scan of vcpus.c, under the session's lock. */
    const struct vcpu *waiter; /* A vCPU that waited for this CPU, or NULL. */
    unsigned int round, nr_waiters;
} __cacheline_aligned;

/* One for each possible CPU, from init to exit. */
extern struct prof_cpu *prof_cpus;
#define prof_this_cpu() (&prof_cpus[smp_processor_id()])

/*
 * Locking.  From the outermost:
 *
 *  1. The CPU maps' lock.  A holder of the session's lock may only try its
 *     reader's side, with get_cpu_maps().
 *  2. The session's lock, for all of the profiler's state unless a comment
 *     says otherwise.  It is held with interrupts on.  Only CPU hotplug and a
 *     microcode load wait for it; all others use prof_trylock() and retry.
 *  3. A domain's own lock, for its link (link.h).
 *
 * NMIs and interrupts take no lock.  Data that they use is first made
 * unreachable, and freed only after prof_synchronize(), or once its domain is
 * paused for good.
 *
 * Buffers are allocated and freed outside the session's lock, a ring at a time,
 * between prof_begin_allocating() and prof_end_allocating().  Meanwhile
 * prof_trylock() fails, so only the source can change.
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
