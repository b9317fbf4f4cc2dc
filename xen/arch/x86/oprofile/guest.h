/* SPDX-License-Identifier: GPL-2.0-only */
/* Where each type of guest keeps the state that the profiler needs. */

#ifndef OPROFILE_GUEST_H
#define OPROFILE_GUEST_H

#include "sample.h"

/*
 * If guest code was interrupted, fill in the sample's mode, address, address
 * space and flags, and return true.  Safe in NMI context.
 */
bool prof_classify_guest(const struct cpu_user_regs *regs,
                         enum prof_trigger trigger,
                         struct xenoprof2_sample *sample);

struct prof_guest_state {
    unsigned long ip, sp, bp;
    unsigned long page_table;
    unsigned int paging_levels;
};

/*
 * Where the current vCPU was, or will go on.  Fails if that is not at hand, as
 * in a context switch, or if it is not a 64-bit guest.  Safe in NMI context.
 */
bool prof_find_guest_state(const struct cpu_user_regs *regs, bool in_guest,
                           struct prof_guest_state *state);

int prof_peek_vcpu(struct xenoprof2_peek *peek);

#endif /* OPROFILE_GUEST_H */
