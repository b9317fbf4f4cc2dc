/* SPDX-License-Identifier: GPL-2.0-only */

#include "core.h"
#include "inject.h"

static atomic_t nr_injected;

bool prof_fails_now(void)
{
    if ( !prof_settings.fail_one_in ||
         get_random() % prof_settings.fail_one_in )
        return false;

    atomic_inc(&nr_injected);

    return true;
}

unsigned int prof_injected_failures(void)
{
    return atomic_read(&nr_injected);
}
