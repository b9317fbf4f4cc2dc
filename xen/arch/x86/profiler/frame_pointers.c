/* SPDX-License-Identifier: GPL-2.0-only */
/* Unwinds Xen's own stack by frame pointers. */

#include "xen_stack.h"

#define CALL_OPCODE     0xe8
#define CALL_SIZE       5
#define PUSH_BP_OPCODE  0x55
#define RETURN_OPCODE   0xc3
#define ENDBR_FIRST     0xf3
#define ENDBR_SIZE      4
#define FRAME_SETUP_END 4 /* push %rbp; mov %rsp, %rbp */
#define MAX_LEAF_SIZE   1024

/*
 * A function has no frame in its prologue and epilogue, and a simple leaf never
 * has one.  Its return address is then near the top of the stack, and is told
 * from data by pointing just after a call of this very function.  Returns the
 * stack slot of the return address, or NULL.
 */
static const unsigned long *find_frameless_caller(const unsigned long *sp,
                                                  unsigned long ip)
{
    unsigned int pushed;

    if ( !is_kernel_text(ip) )
        return NULL;

    for ( pushed = 0; pushed < 2; pushed++ )
    {
        const uint8_t *after_call = (const uint8_t *)sp[pushed], *start;
        unsigned long offset;

        if ( !is_kernel_text(after_call) ||
             !is_kernel_text(after_call - CALL_SIZE) )
            continue;

        if ( !pushed && *(const uint8_t *)ip == RETURN_OPCODE )
            return sp;

        start = after_call + ((const int32_t *)after_call)[-1];
        if ( after_call[-CALL_SIZE] != CALL_OPCODE ||
             ip - (unsigned long)start >= MAX_LEAF_SIZE ||
             !is_kernel_text(start) )
            continue;

        if ( *start == ENDBR_FIRST && ip >= (unsigned long)start + ENDBR_SIZE )
            start += ENDBR_SIZE;
        offset = ip - (unsigned long)start;

        if ( *start == PUSH_BP_OPCODE
                 ? (pushed ? offset && offset < FRAME_SETUP_END : !offset)
                 : !pushed )
            return sp + pushed;
    }

    return NULL;
}

/*
 * Starts or continues the walk at interrupted code.  Returns its frame pointer,
 * or 0.
 */
static unsigned long resume(struct prof_walk *walk,
                            const struct cpu_user_regs *regs)
{
    const unsigned long *sp = (const unsigned long *)regs->rsp, *caller;

    if ( sp < walk->low || sp > walk->top || regs->rsp % sizeof(*sp) )
        return 0;

    walk->low = sp;
    caller = find_frameless_caller(sp, regs->rip);
    if ( caller && caller < walk->top )
    {
        prof_walk_add(walk, *caller - 1);
        walk->low = caller + 1;
    }

    return regs->rbp;
}

/*
 * Each step goes up the stack, so the loop ends.  Returns whether the walk
 * reached the top.
 */
static bool walk_frames(struct prof_walk *walk, unsigned long bp)
{
    while ( walk->low < walk->top && walk->next < walk->end )
    {
        /* An inverted pointer marks the registers that an interrupt saved. */
        unsigned long saved = ~bp - offsetof(struct cpu_user_regs, rbp);

        /* A function jumped to on an empty stack has no return address. */
        if ( bp == (unsigned long)(walk->top - 1) )
            return true;

        if ( prof_walk_holds(walk, bp, 2 * sizeof(long)) )
        {
            const unsigned long *frame = (const unsigned long *)bp;

            prof_walk_add(walk, frame[1] - 1);
            walk->low = frame + 2;
            bp = frame[0];
        }
        else if ( prof_walk_holds(walk, saved, PROF_FRAME_SIZE) )
        {
            const struct cpu_user_regs *regs = (const void *)saved;

            prof_walk_add(walk, regs->rip);
            walk->low = (const unsigned long *)(saved + PROF_FRAME_SIZE);
            bp = resume(walk, regs);
        }
        else if ( walk->top - walk->low <= 2 && is_kernel_text(walk->top[-1]) )
        {
            /* The entry code called assembly that saves one register. */
            prof_walk_add(walk, walk->top[-1] - 1);
            return true;
        }
        else
            return false;
    }

    return walk->low == walk->top;
}

bool prof_walk_xen_stack(struct prof_walk *walk,
                         const struct cpu_user_regs *regs)
{
    return IS_ENABLED(CONFIG_FRAME_POINTER) &&
           walk_frames(walk, resume(walk, regs));
}
