/* SPDX-License-Identifier: GPL-2.0-only */

#include "xen_stack.h"

void prof_xen_stack_capture(struct prof_parts *parts,
                            const struct cpu_user_regs *regs)
{
    struct xenoprof2_callers_part *part = (void *)parts->next;
    struct prof_walk walk = {
        .next = (uint64_t *)(part + 1),
        .end = (uint64_t *)(part + 1) + XENOPROF2_MAX_XEN_CALLERS,
        .top = (const unsigned long *)guest_cpu_user_regs(),
        .low = (const unsigned long *)prof_primary_stack(),
    };
    /* The code that enters and leaves Xen has no caller. */
    bool is_whole = regs->rsp - (unsigned long)walk.top < sizeof(*regs) ||
                    prof_walk_xen_stack(&walk, regs);

    *part = (struct xenoprof2_callers_part){
        .record = { XENOPROF2_PART_CALLERS,
                    (unsigned char *)walk.next - parts->next },
        .is_whole = is_whole,
    };
    parts->next = (unsigned char *)walk.next;
}
