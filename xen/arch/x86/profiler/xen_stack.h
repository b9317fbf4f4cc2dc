/* SPDX-License-Identifier: GPL-2.0-only */
/* Xen's own callers.  All of this is safe in NMI context. */

#ifndef X86_PROFILER_XEN_STACK_H
#define X86_PROFILER_XEN_STACK_H

#include "arch.h"

/* The part of prof_stack_capture() that records Xen's callers. */
void prof_xen_stack_capture(struct prof_parts *parts,
                            const struct cpu_user_regs *regs);

struct prof_walk {
    uint64_t *next, *end;           /* Room for the callers. */
    const unsigned long *low, *top; /* What is left of the primary stack. */
};

/*
 * Unwinds by frame pointers if the profiler is built in, and by .debug_frame
 * rules in a live patch.  Returns whether the walk reached the top of the
 * stack.
 */
bool prof_walk_xen_stack(struct prof_walk *walk,
                         const struct cpu_user_regs *regs);

static inline void prof_walk_add(struct prof_walk *walk, unsigned long address)
{
    if ( walk->next < walk->end )
        *walk->next++ = address;
}

static inline bool prof_walk_holds(const struct prof_walk *walk,
                                   unsigned long address, size_t size)
{
    return !(address % sizeof(long)) && address >= (unsigned long)walk->low &&
           address <= (unsigned long)walk->top - size;
}

#endif /* X86_PROFILER_XEN_STACK_H */
