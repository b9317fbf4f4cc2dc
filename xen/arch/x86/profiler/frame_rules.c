/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Unwinds Xen's own stack by the rules of its .debug_frame, since distributions
 * build Xen without frame pointers.  The bytes of the stack never leave Xen.
 */

#include "payload.h"
#include "xen_stack.h"

#define CALL_OPCODE          0xe8
#define CALL_SIZE            5
#define INDIRECT_CALL_OPCODE 0xff
#define INDIRECT_CALL_SIZE   2

/* The most bytes between an interrupt's frame and the interrupted stack. */
#define MAX_GAP 128

#define SAVED_IP offsetof(struct cpu_user_regs, rip)

struct frame {
    unsigned long ip, sp, bp;
    bool is_in_call; /* ip is a return address, less one. */
};

static const struct prof_code *find_code(unsigned long ip)
{
    const struct prof_code *code =
        is_kernel_text(ip) ? &prof_xen_code : &prof_own_code;

    return ip >= (unsigned long)code->start && ip < (unsigned long)code->end
               ? code
               : NULL;
}

static struct prof_rule find_rule(unsigned long ip)
{
    const struct prof_code *code = find_code(ip);
    unsigned long low = 0, high;

    if ( !code )
        return (struct prof_rule){ .base = PROF_NO_RULE };

    for ( high = code->nr_rules; high - low > 1; )
    {
        unsigned long middle = (low + high) / 2;

        if ( code->rules[middle].offset <= ip - (unsigned long)code->start )
            low = middle;
        else
            high = middle;
    }

    return code->rules[low];
}

static bool return_from(const struct prof_walk *walk, struct frame *frame,
                        unsigned long cfa)
{
    if ( !prof_walk_holds(walk, cfa - sizeof(long), sizeof(long)) )
        return false;

    frame->ip = ((const unsigned long *)cfa)[-1] - 1;
    frame->sp = cfa;
    frame->is_in_call = true;

    return find_code(frame->ip);
}

/*
 * Assembly has no rules.  In an interrupt's entry code, search up the stack for
 * the frame that the CPU pushed.
 */
static bool leave_interrupt(const struct prof_walk *walk, struct frame *frame)
{
    unsigned int unsaved;

    for ( unsaved = 0; unsaved <= SAVED_IP; unsaved += sizeof(long) )
    {
        const struct cpu_user_regs *regs = (const void *)(frame->sp - unsaved);
        unsigned long end = (unsigned long)regs + PROF_FRAME_SIZE;

        if ( end > (unsigned long)walk->top || regs->cs != __HYPERVISOR_CS ||
             regs->rsp - end > MAX_GAP || !find_code(regs->rip) )
            continue;

        *frame = (struct frame){
            .ip = regs->rip,
            .sp = regs->rsp,
            .bp = frame->is_in_call && !unsaved ? regs->rbp : frame->bp,
        };
        return true;
    }

    return false;
}

static bool follows_call(const uint8_t *code)
{
    return find_code((unsigned long)code) &&
           find_code((unsigned long)code - CALL_SIZE) &&
           (code[-CALL_SIZE] == CALL_OPCODE ||
            code[-INDIRECT_CALL_SIZE] == INDIRECT_CALL_OPCODE);
}

/* Other assembly keeps nothing on the stack, or one word if it is a thunk. */
static bool leave_leaf(const struct prof_walk *walk, struct frame *frame)
{
    const uint8_t *const *words = (const void *)frame->sp;
    unsigned int i;

    for ( i = 0; i < 2; i++ )
        if ( prof_walk_holds(walk, (unsigned long)&words[i], sizeof(long)) &&
             follows_call(words[i]) )
            return return_from(walk, frame, (unsigned long)&words[i + 1]);

    return false;
}

/* Each step goes up the stack, so the loop ends. */
bool prof_walk_xen_stack(struct prof_walk *walk,
                         const struct cpu_user_regs *regs)
{
    struct frame frame = { regs->rip, regs->rsp, regs->rbp, false };
    unsigned long top = (unsigned long)walk->top;

    while ( prof_walk_holds(walk, frame.sp, sizeof(long)) &&
            walk->next < walk->end )
    {
        struct prof_rule rule = find_rule(frame.ip);
        unsigned long cfa =
            (rule.base == PROF_CFA_BY_BP ? frame.bp : frame.sp) +
            rule.cfa_offset;
        unsigned long saved_bp = cfa - rule.saved_bp * sizeof(long);

        walk->low = (const unsigned long *)frame.sp;

        if ( rule.base == PROF_NO_RULE )
        {
            if ( !leave_interrupt(walk, &frame) && !leave_leaf(walk, &frame) )
                return false;
        }
        /* A function jumped to on an empty stack has no return address. */
        else if ( cfa - sizeof(long) == top )
            return true;
        else if ( !return_from(walk, &frame, cfa) )
            return false;
        /* Once %rbp has been popped, its slot is below the stack pointer. */
        else if ( rule.saved_bp &&
                  prof_walk_holds(walk, saved_bp, sizeof(long)) )
            frame.bp = *(const unsigned long *)saved_bp;

        prof_walk_add(walk, frame.ip);
    }

    /* The walk also ends at an interrupt of Xen's entry or exit code. */
    return frame.sp - top < sizeof(*regs);
}
