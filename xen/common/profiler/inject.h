/* SPDX-License-Identifier: GPL-2.0-only */
/* Fault injection for debug builds, so that tests can run the error paths. */

#ifndef PROFILER_INJECT_H
#define PROFILER_INJECT_H

#include "compat.h"

#ifdef CONFIG_DEBUG

bool prof_fails_now(void);
unsigned int prof_injected_failures(void);

#else

static inline bool prof_fails_now(void)
{
    return false;
}

static inline unsigned int prof_injected_failures(void)
{
    return 0;
}

#endif

#define prof_or_null(allocation) (prof_fails_now() ? NULL : (allocation))

#endif /* PROFILER_INJECT_H */
