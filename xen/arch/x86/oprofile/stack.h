/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A sample's stack: Xen's own callers, and the raw bytes of the guest's stacks,
 * which the collector unwinds.  All of this is safe in NMI context.
 */
#ifndef OPROFILE_STACK_H
#define OPROFILE_STACK_H

#include "compat.h"

/* A record that is being filled with parts, in a ring. */
struct prof_parts {
    unsigned char *next, *end;
};

/* With the session's lock held, and no source running. */
int prof_stacks_configure(const struct xenoprof2_stacks *settings);

/* The most that the stack of one sample takes; 0 if none is wanted. */
extern unsigned int prof_stack_room;

void prof_stack_capture(struct prof_parts *parts,
                        const struct cpu_user_regs *regs, bool in_guest);

/* The part of that which is Xen's own. */
void prof_xen_stack_capture(struct prof_parts *parts,
                            const struct cpu_user_regs *regs);

#endif
