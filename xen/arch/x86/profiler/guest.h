/* SPDX-License-Identifier: GPL-2.0-only */
/* Where Xen and each type of guest keep the state that a stack begins with. */

#ifndef X86_PROFILER_GUEST_H
#define X86_PROFILER_GUEST_H

#include "arch.h"

struct prof_guest_state {
    unsigned long ip, sp, bp;
    unsigned long page_table;
    unsigned int paging_levels;

    bool has_general; /* Only for a user's code. */
    uint64_t general[XENOPROF2_NR_GENERAL_REGISTERS];
};

/*
 * Where the current vCPU was, or will go on.  Fails if that is not at hand, as
 * in a context switch, or if it is not a 64-bit guest.  Safe in NMI context.
 */
bool prof_find_guest_state(const struct cpu_user_regs *regs, bool in_guest,
                           struct prof_guest_state *state);

#endif /* X86_PROFILER_GUEST_H */
