/* SPDX-License-Identifier: GPL-2.0-only */
/* Failures on request, in a debug build, so that the error paths get run. */

#ifndef OPROFILE_INJECT_H
#define OPROFILE_INJECT_H

#include "compat.h"

#ifdef CONFIG_DEBUG

bool prof_fails_now(void);

#else

static inline bool prof_fails_now(void)
{
    return false;
}

#endif

#define prof_or_null(allocation) (prof_fails_now() ? NULL : (allocation))

#endif /* OPROFILE_INJECT_H */
