/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A few words of a guest's memory that each of its samples carries.  The words
 * let the collector tell which task was running, with no help from the guest
 * and no knowledge of its kernel in Xen.
 */

#ifndef PROFILER_LOADS_H
#define PROFILER_LOADS_H

#include "core.h"

/* With the session's lock held. */
int prof_loads_set(const struct xenoprof2_loads *request);

/*
 * Reads the words for the current vCPU, in any context.  Returns false if the
 * vCPU has no loads set, or if a load fails.
 */
bool prof_loads_run(const struct xenoprof2_sample *sample,
                    struct xenoprof2_words_part *part);

#endif /* PROFILER_LOADS_H */
