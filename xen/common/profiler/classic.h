/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The classic xenoprof's four operations for guests, and its ring, so that a PV
 * kernel with the original driver gets its samples when it is invited.  The
 * domain's lock protects this state, like the rest of struct prof_link.
 */
#ifndef PROFILER_CLASSIC_H
#define PROFILER_CLASSIC_H

#include "compat.h"

/*
 * The guest can write to all of the shared ring, so Xen keeps its own head and
 * size.
 */
struct prof_classic_ring {
    struct xenoprof_buf *shared; /* NULL while the guest wants no samples. */
    unsigned int head, size;
};

struct prof_classic {
    char *rings; /* NULL until the guest has asked for its rings. */
    unsigned int ring_bytes, ring_size;
    bool is_enabled;
};

struct prof_link;

#ifdef CONFIG_XENOPROF2_CLASSIC

int prof_classic_op(struct domain *d, struct prof_link *link, int op,
                    XEN_GUEST_HANDLE_PARAM(void) arg);

/* Safe in NMI context. */
void prof_classic_put(struct prof_classic_ring *ring,
                      const struct xenoprof2_guest_sample *sample);

#else

static inline void prof_classic_put(struct prof_classic_ring *ring,
                                    const struct xenoprof2_guest_sample *sample)
{
}

static inline int prof_classic_op(struct domain *d, struct prof_link *link,
                                  int op, XEN_GUEST_HANDLE_PARAM(void) arg)
{
    return -EPERM;
}

#endif /* CONFIG_XENOPROF2_CLASSIC */

#endif
