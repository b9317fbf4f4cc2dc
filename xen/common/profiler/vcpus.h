/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where vCPUs' time goes.  Xen's runstates tell exactly how long each vCPU ran,
 * waited, was blocked or was offline, but not why.  To learn why, a timer scans
 * the vCPUs and notes what it finds.  The scan needs no hook in the scheduler,
 * and its cost does not grow with the rate of context switches.
 *
 * The session's lock is held for each call except prof_waiter().
 */

#ifndef PROFILER_VCPUS_H
#define PROFILER_VCPUS_H

#include "core.h"

struct prof_buffer;

/* One domain's scan state.  A resize moves it to the new buffer. */
struct prof_vcpus {
    bool are_rings_set;
    unsigned int nr_rings;
    struct prof_device_ring {
        mfn_t mfn; /* Holds no reference, so each scan checks the owner. */
        unsigned int kind;
        uint32_t responses; /* rsp_prod at the last scan. */
    } rings[XENOPROF2_MAX_DEVICE_RINGS];

    struct prof_vcpu {
        struct xenoprof2_vcpu reading;

        /* The sleep seen by the last scan; its end decides its cause. */
        s_time_t asleep_since, timer_left;
        uint32_t unexplained_us;

        struct xenoprof2_loads loads; /* See loads.h. */
    } vcpus[];
};

/* @period is the sampling period, from which the scan's interval follows. */
void prof_vcpus_start(s_time_t period);
void prof_vcpus_stop(void);

/* Saves the domain's final runstate times, and drops pointers to its vCPUs. */
void prof_vcpus_detach(struct prof_buffer *buffer);

/* For the operations read_vcpus and set_device_rings. */
int prof_vcpus_read(struct xenoprof2_read_vcpus *request,
                    XEN_GUEST_HANDLE_PARAM(void) arg);
int prof_vcpus_set_rings(const struct xenoprof2_device_rings *request);

/* A vCPU that waits for this CPU now, or NULL.  Safe in NMI context. */
const struct vcpu *prof_waiter(void);

#endif /* PROFILER_VCPUS_H */
