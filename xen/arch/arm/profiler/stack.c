/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Stacks, by the frame records that arm64 code keeps: x29 points at the
 * caller's x29 and the return address.  No other byte of a stack leaves Xen.
 */

#include "arch.h"

#define MAX_GUEST_FRAMES 256
#define MAX_CONTEXTS     4

#define BL_MASK       0xfc000000U
#define BL_OPCODE     0x94000000U
#define MAX_LEAF_SIZE 1024
#define KERNEL_HALF   (1UL << 55)

/* In Linux's pt_regs, in words.  Its frame record is 37 or 38 words in. */
enum { SAVED_FP = 29, SAVED_LR, SAVED_SP, SAVED_PC, SAVED_RECORD = 37 };

struct context {
    uint64_t pc, lr, fp;
};

struct guest_walk {
    uint64_t *next, *end;
    unsigned long page_address;
    const char *page; /* The page that was read last, or NULL. */
};

/* A leaf function has no record, so its caller is only in the link register. */
static bool is_in_leaf(const struct cpu_user_regs *regs)
{
    const uint32_t *call = (const uint32_t *)regs->lr - 1;
    unsigned long start;

    if ( regs->lr % sizeof(*call) || !is_kernel_text(call) ||
         (*call & BL_MASK) != BL_OPCODE )
        return false;

    start = (unsigned long)call + ((int32_t)(*call << 6) >> 4);

    return regs->pc - start < MAX_LEAF_SIZE &&
           !(regs->lr > start && regs->lr <= regs->pc);
}

/* The outermost record holds the guest's x29, so every step is checked. */
static void add_xen_callers(struct prof_parts *parts,
                            const struct cpu_user_regs *regs)
{
    struct xenoprof2_callers_part *part = (void *)parts->next;
    uint64_t *first = (uint64_t *)(part + 1), *next = first;
    unsigned long low = (unsigned long)regs, fp = regs->fp;
    unsigned long top = (unsigned long)guest_cpu_user_regs();
    bool has_leaf = is_in_leaf(regs);

    if ( has_leaf )
        *next++ = regs->lr - 1;

    while ( fp >= low && fp <= top - 16 && !(fp % 8) &&
            next < first + XENOPROF2_MAX_XEN_CALLERS )
    {
        const unsigned long *record = (const unsigned long *)fp;

        if ( !is_kernel_text(record[1]) )
            break;
        if ( !has_leaf || record[1] != regs->lr )
            *next++ = record[1] - 1;
        has_leaf = false;
        low = fp + 16;
        fp = record[0];
    }

    *part = (struct xenoprof2_callers_part){
        .record = { XENOPROF2_PART_CALLERS,
                    (unsigned char *)next - parts->next },
        .is_whole = IS_ENABLED(CONFIG_FRAME_POINTER) &&
                    next < first + XENOPROF2_MAX_XEN_CALLERS,
    };
    parts->next = (unsigned char *)next;
}

static bool read_word(struct guest_walk *walk, unsigned long address,
                      uint64_t *word)
{
    if ( !walk->page || (address & PAGE_MASK) != walk->page_address )
    {
        walk->page_address = address & PAGE_MASK;
        walk->page = prof_find_guest_page(0, 0, address);
    }
    if ( !walk->page || address % sizeof(*word) )
        return false;

    *word = read_atomic((const uint64_t *)(walk->page + address % PAGE_SIZE));

    return prof_guest_still_owns(walk->page);
}

/*
 * Adds return addresses until the records end.  Returns whether they ended as
 * they should, and leaves the last record's address in @fp.
 */
static bool follow_records(struct guest_walk *walk, uint64_t *fp)
{
    while ( *fp && walk->next < walk->end )
    {
        uint64_t caller, address;

        if ( !read_word(walk, *fp, &caller) ||
             !read_word(walk, *fp + 8, &address) )
            return false;
        if ( !caller && !address )
            return true;
        if ( caller == *fp || (caller && ((caller ^ *fp) & KERNEL_HALF)) )
            return false;

        *walk->next++ = address;
        *fp = caller;
    }

    return !*fp;
}

/*
 * Linux ends a kernel stack with a record of zeros, inside the registers that
 * it saved on entry.  That is only Linux's habit, so another kernel gets at
 * worst other words of the same guest.  A kernel thread's pc there is 0.
 */
static bool find_entry_context(struct guest_walk *walk, uint64_t record,
                               struct context *context)
{
    unsigned long saved = (record - SAVED_RECORD * 8) & ~15UL;

    return record && read_word(walk, saved + SAVED_PC * 8, &context->pc) &&
           read_word(walk, saved + SAVED_LR * 8, &context->lr) &&
           read_word(walk, saved + SAVED_FP * 8, &context->fp);
}

/*
 * Just after an entry from user space, and just before the return, x29 is not
 * the kernel's.  The user's pc is then still in ELR_EL1.
 */
static bool is_in_entry_code(const struct cpu_user_regs *guest)
{
    return (guest->pc & KERNEL_HALF) && !(guest->fp & KERNEL_HALF) &&
           psr_mode(guest->spsr_el1, PSR_MODE_EL0t);
}

void prof_stack_capture(struct prof_parts *parts,
                        const struct cpu_user_regs *regs, bool in_guest,
                        bool with_user)
{
    const struct cpu_user_regs *guest = guest_cpu_user_regs();
    struct context context = { guest->pc, guest->lr, guest->fp };
    struct guest_walk walk = {};
    unsigned int i;

    if ( !in_guest )
        add_xen_callers(parts, regs);

    if ( is_idle_vcpu(current) || regs_mode_is_32bit(guest) )
        return;

    walk.end = (uint64_t *)min(parts->end, parts->next + MAX_GUEST_FRAMES * 8);

    for ( i = 0; i < MAX_CONTEXTS; i++ )
    {
        struct xenoprof2_records_part *part = (void *)parts->next;
        bool is_user = !(context.pc & KERNEL_HALF), has_ended = false;

        walk.next = (uint64_t *)(part + 1);
        if ( walk.next > walk.end )
            return;

        *part = (struct xenoprof2_records_part){
            .record.type = XENOPROF2_PART_RECORDS,
            .pc = context.pc,
        };
        if ( !i && is_in_entry_code(guest) )
        {
            part->record.size = sizeof(*part);
            parts->next += sizeof(*part);
            context = (struct context){ .pc = guest->elr_el1, .fp = guest->fp };
            continue;
        }
        if ( !is_user || (with_user && prof_stack_limits.user_bytes) )
        {
            part->lr = context.lr;
            has_ended = context.fp && follow_records(&walk, &context.fp);
        }
        part->record.size = (unsigned char *)walk.next - parts->next;
        parts->next = (unsigned char *)walk.next;

        if ( !has_ended )
            return;
        if ( is_user || !find_entry_context(&walk, context.fp, &context) ||
             !context.pc )
        {
            part->is_outermost = true;
            return;
        }
    }
}
