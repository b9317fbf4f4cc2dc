/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The host's one profiling session: its states and its source.
 *
 *     closed --open--> open --start--> sampling
 *        ^              ^ |              |
 *        |              | +----stop------+
 *        +-- closing <--+ (close, from any state)
 *
 * The session's lock is held for each call.  -ERESTART means that the call has
 * done one step of its work, and -EAGAIN that it must wait for another CPU.  In
 * both cases, repeat the call.
 */

#ifndef PROFILER_SESSION_H
#define PROFILER_SESSION_H

#include "core.h"

bool prof_session_is_open(void);
bool prof_session_is_closed(void);
bool prof_session_is_sampling(void);

void prof_session_describe(struct xenoprof2_info *info);
int prof_session_describe_pmu(struct xenoprof2_pmu *info);
int prof_session_open(const struct xenoprof2_open *settings);
int prof_session_set_events(const struct xenoprof2_events *events);
int prof_session_set_stacks(const struct xenoprof2_stacks *stacks);
int prof_session_start(const struct xenoprof2_start *settings);
int prof_session_read_meters(void);
int prof_session_stop(void);
int prof_session_close(void);

/* Called at each heartbeat, while the session is open. */
void prof_session_watch(void);

#endif /* PROFILER_SESSION_H */
