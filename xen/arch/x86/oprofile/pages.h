/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Zeroed memory that the control domain can map.  The pages belong to
 * DOMID_XEN, so that a mapping which is left open keeps no guest alive.
 */

#ifndef OPROFILE_PAGES_H
#define OPROFILE_PAGES_H

#include "compat.h"

struct prof_pages {
    void *va;
    mfn_t *mfns;
    unsigned int nr;
};

int prof_pages_alloc(struct prof_pages *pages, unsigned int nr);
void prof_pages_free(struct prof_pages *pages);

/* This includes pages that were freed but are still mapped. */
unsigned long prof_pages_used(void);

#endif /* OPROFILE_PAGES_H */
