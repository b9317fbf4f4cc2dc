/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where vCPUs' time goes.  Xen's runstates tell exactly how long each vCPU ran,
 * waited, was blocked or was offline, but not why.  For that, a timer scans the
 * vCPUs, and notes what it finds.  This needs no hook in the scheduler, and its
 * cost does not grow with the rate of context switches.
 *
 * All but prof_waiter() is called with the session's lock held.
 */

#ifndef PROFILER_VCPUS_H
#define PROFILER_VCPUS_H

#include "core.h"

struct prof_buffer;

/* One domain's part.  It goes along when the domain gets a new buffer. */
struct prof_vcpus {
    bool are_rings_set;
    unsigned int nr_rings;
    struct prof_device_ring {
        mfn_t mfn; /* With no reference: each scan checks whose it is. */
        unsigned int kind;
        uint32_t responses; /* As the last scan saw them. */
    } rings[XENOPROF2_MAX_DEVICE_RINGS];

    struct prof_vcpu {
        struct xenoprof2_vcpu reading;

        /* Of a sleep that the last scan saw, and whose end is to explain it. */
        s_time_t asleep_since, timer_left;
        uint32_t unexplained_us;

        struct xenoprof2_loads loads; /* See loads.h. */
    } vcpus[];
};

/* @period is that of the samples. */
void prof_vcpus_start(s_time_t period);
void prof_vcpus_stop(void);

/* Keeps the domain's last times, and lets go of its vCPUs. */
void prof_vcpus_detach(struct prof_buffer *buffer);

/* For the operations read_vcpus and set_device_rings. */
int prof_vcpus_read(struct xenoprof2_read_vcpus *request,
                    XEN_GUEST_HANDLE_PARAM(void) arg);
int prof_vcpus_set_rings(const struct xenoprof2_device_rings *request);

/* A vCPU that waits for this CPU now, or NULL.  An NMI may ask. */
const struct vcpu *prof_waiter(void);

#endif /* PROFILER_VCPUS_H */
