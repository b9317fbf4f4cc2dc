/* SPDX-License-Identifier: GPL-2.0-only */
/* A sample's copy of the guest's registers and stacks, for dom0 to unwind. */

#include "guest.h"
#include "xen_stack.h"

#define MAX_KERNEL_STACKS 3 /* An exception's, an interrupt's, a task's. */

/* Offsets in an interrupt frame, in words. */
enum { FRAME_IP, FRAME_CS, FRAME_FLAGS, FRAME_SP, FRAME_SS, FRAME_WORDS };
#define FRED_PADDING 2

/* User code may keep data this far below its stack pointer. */
#define RED_ZONE 128

#define FIXED_ROOM                                                             \
    (sizeof(struct xenoprof2_callers_part) +                                   \
     XENOPROF2_MAX_XEN_CALLERS * sizeof(uint64_t) +                            \
     sizeof(struct xenoprof2_registers_part) +                                 \
     XENOPROF2_NR_GENERAL_REGISTERS * sizeof(uint64_t) +                       \
     (MAX_KERNEL_STACKS + 1) * sizeof(struct xenoprof2_memory_part))

/* A task's kernel stack ends with the frame that leads back to user space. */
static unsigned long find_user_stack(const uint64_t *page_end)
{
    unsigned int padding;

    for ( padding = 0; padding <= FRED_PADDING; padding += FRED_PADDING )
    {
        const uint64_t *frame = page_end - padding - FRAME_WORDS;
        long sp = ACCESS_ONCE(frame[FRAME_SP]);

        if ( sp > 0 && !((frame[FRAME_CS] | frame[FRAME_SS]) >> 16) &&
             (frame[FRAME_CS] & frame[FRAME_SS] & 3) == 3 &&
             (frame[FRAME_FLAGS] & X86_EFLAGS_MBS) &&
             !(frame[FRAME_FLAGS] >> 22) )
            return sp;
    }

    return 0;
}

static void copy_words(void *to, const void *from, unsigned long size)
{
    size /= sizeof(long);
    asm volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(size)::"memory");
}

/*
 * Copies the stack from @sp up.  Returns the stack pointer of the stack from
 * which this one was entered, or 0.  The result is a guess based on Linux's
 * stack layout; a wrong guess only copies other bytes of the same guest.
 */
static unsigned long copy_stack(struct prof_parts *parts,
                                const struct prof_guest_state *guest,
                                unsigned long sp, unsigned int *budget)
{
    struct xenoprof2_memory_part *part = (void *)parts->next;
    unsigned char *to = (unsigned char *)(part + 1);
    unsigned long address = sp & ~7UL, outer_sp = 0;
    bool is_kernel = (long)sp < 0;

    if ( to >= parts->end )
        return 0;

    for ( ;; )
    {
        const unsigned char *page = prof_find_guest_page(
            guest->page_table, guest->paging_levels, address);
        unsigned long offset = address & ~PAGE_MASK;
        unsigned long size =
            min(PAGE_SIZE - offset, min(*budget + 0UL, parts->end - to + 0UL));

        if ( !page )
            break;

        copy_words(to, page + offset, size);
        outer_sp = 0;

        if ( !prof_guest_still_owns(page) )
        {
            memset(to, 0, size);
            break;
        }

        to += size;
        address += size;
        *budget -= size;
        if ( offset + size < PAGE_SIZE )
            break;

        if ( is_kernel )
        {
            const uint64_t *end = (const void *)(page + PAGE_SIZE);

            outer_sp = find_user_stack(end);
            if ( outer_sp )
                break;

            /* If a guard page follows, this was an interrupt's stack. */
            outer_sp = ACCESS_ONCE(end[-1]);
            outer_sp = (long)outer_sp < 0 ? outer_sp : 0;
        }
    }

    *part = (struct xenoprof2_memory_part){
        .record = { XENOPROF2_PART_MEMORY, to - parts->next },
        .address = sp & ~7UL,
    };
    parts->next = to;

    return outer_sp;
}

void prof_stack_capture(struct prof_parts *parts,
                        const struct cpu_user_regs *regs, bool in_guest,
                        bool with_user)
{
    unsigned int i, budget = prof_stack_limits.kernel_bytes;
    struct xenoprof2_registers_part *part;
    struct prof_guest_state guest;
    unsigned long sp;

    BUILD_BUG_ON(FIXED_ROOM > XENOPROF2_MIN_STACK_ROOM);

    if ( !in_guest )
        prof_xen_stack_capture(parts, regs);

    if ( !prof_find_guest_state(regs, in_guest, &guest) )
        return;

    part = (void *)parts->next;
    *part = (struct xenoprof2_registers_part){
        .record = { XENOPROF2_PART_REGISTERS, sizeof(*part) },
        .ip = guest.ip,
        .sp = guest.sp,
        .bp = guest.bp,
    };
    if ( guest.has_general && with_user )
    {
        memcpy(part + 1, guest.general, sizeof(guest.general));
        part->record.size += sizeof(guest.general);
    }
    parts->next += part->record.size;

    for ( i = 0, sp = guest.sp; i < MAX_KERNEL_STACKS && (long)sp < 0; i++ )
        sp = copy_stack(parts, &guest, sp, &budget);

    budget = prof_stack_limits.user_bytes;
    if ( !with_user || (long)sp <= 0 )
        return;

    if ( budget > 4 * RED_ZONE &&
         prof_find_guest_page(guest.page_table, guest.paging_levels,
                              sp - RED_ZONE) )
        sp -= RED_ZONE;
    copy_stack(parts, &guest, sp, &budget);
}
