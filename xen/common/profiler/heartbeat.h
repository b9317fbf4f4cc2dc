/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the profiler does unasked.  Four times a second it looks at the source
 * and wakes the collector.  In between it follows domains, frees memory, and
 * cleans up after a collector that has died.  It ends soon after the session.
 */

#ifndef PROFILER_HEARTBEAT_H
#define PROFILER_HEARTBEAT_H

#include "core.h"

void prof_heartbeat_init(void);
void prof_heartbeat_exit(void);

/* With the session's lock held.  prof_heartbeat_now() needs none. */
void prof_heartbeat_start(void);
bool prof_heartbeat_is_running(void);

#endif /* PROFILER_HEARTBEAT_H */
