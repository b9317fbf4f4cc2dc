/* SPDX-License-Identifier: GPL-2.0-only */

#include <xen/random.h>

#include "inject.h"

static unsigned int __read_mostly opt_fail_one_in;
integer_param("xenoprof-fail-one-in", opt_fail_one_in);

bool prof_fails_now(void)
{
    return opt_fail_one_in && !(get_random() % opt_fail_one_in);
}
