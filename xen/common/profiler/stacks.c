/* SPDX-License-Identifier: GPL-2.0-only */
/* The settings for stacks.  Each architecture captures them in its own way. */

#include "arch.h"

unsigned int __read_mostly prof_stack_room;
struct xenoprof2_stacks __read_mostly prof_stack_limits;

int prof_stacks_configure(const struct xenoprof2_stacks *settings)
{
    if ( settings->is_on > 1 ||
         (settings->kernel_bytes | settings->user_bytes) % 8 ||
         settings->kernel_bytes > XENOPROF2_MAX_STACK_BYTES ||
         settings->user_bytes > XENOPROF2_MAX_STACK_BYTES )
        return -EINVAL;

    prof_stack_limits = *settings;
    prof_stack_room = settings->is_on
                          ? XENOPROF2_MIN_STACK_ROOM + settings->kernel_bytes +
                                settings->user_bytes
                          : 0;

    return 0;
}
