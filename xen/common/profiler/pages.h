/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Zeroed memory that the control domain can map.  The pages belong to
 * DOMID_XEN, so that a mapping which is left open keeps no guest alive.
 */

#ifndef PROFILER_PAGES_H
#define PROFILER_PAGES_H

#include "core.h"

struct prof_pages {
    void *va;
    mfn_t *mfns;
    unsigned int nr;
    bool is_scattered;
};

/*
 * Call between prof_begin_allocating() and prof_end_allocating().  @nr is a
 * power of 2.
 */
int prof_pages_alloc(struct prof_pages *pages, unsigned int nr);
void prof_pages_free(struct prof_pages *pages);

/* The count includes pages that were freed but are still mapped. */
unsigned long prof_pages_used(void);

#endif /* PROFILER_PAGES_H */
