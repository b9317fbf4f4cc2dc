/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the registers from which a guest's stack is unwound. */

#ifndef X86_PROFILER_GUEST_H
#define X86_PROFILER_GUEST_H

#include "arch.h"

struct prof_guest_state {
    unsigned long ip, sp, bp;
    unsigned long page_table;
    unsigned int paging_levels;

    bool has_general; /* Only for user code. */
    uint64_t general[XENOPROF2_NR_GENERAL_REGISTERS];
};

/*
 * Where the current vCPU was interrupted, or will resume.  Fails if that state
 * is unavailable, as in a context switch, or if the guest is not 64-bit.  Safe
 * in NMI context.
 */
bool prof_find_guest_state(const struct cpu_user_regs *regs, bool in_guest,
                           struct prof_guest_state *state);

#endif /* X86_PROFILER_GUEST_H */
