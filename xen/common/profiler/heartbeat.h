/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The profiler's background work.  Four times a second the heartbeat checks the
 * source, and wakes a collector of ABI version 1.  Between beats it tracks
 * domains, frees memory, and cleans up after a collector that has died.  It
 * stops soon after the session closes.
 */

#ifndef PROFILER_HEARTBEAT_H
#define PROFILER_HEARTBEAT_H

#include "core.h"

void prof_heartbeat_init(void);
void prof_heartbeat_exit(void);

/* These two need the session's lock; prof_heartbeat_now() does not. */
void prof_heartbeat_start(void);
bool prof_heartbeat_is_running(void);

#endif /* PROFILER_HEARTBEAT_H */
