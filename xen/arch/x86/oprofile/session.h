/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The host's one profiling session: its states, its buffers and its source.
 *
 *     closed --open--> open --start--> sampling
 *        ^              ^ |              |
 *        |              | +----stop------+
 *        +-- closing <--+ (close, from any state)
 */

#ifndef OPROFILE_SESSION_H
#define OPROFILE_SESSION_H

#include "buffer.h"

/*
 * Serialises all that follows, with domain creation and destruction and with
 * CPU hotplug.  It nests inside the domctl lock and the CPU maps' lock, and is
 * held with interrupts on.  No NMI or interrupt handler takes it: they rely on
 * buffers being freed only once their domain is paused or the source stopped.
 */
extern spinlock_t prof_lock;

void prof_session_describe(struct xenoprof2_info *info);
int prof_session_open(unsigned int ring_pages);
int prof_session_attach(domid_t domid, unsigned int ring_pages);
int prof_session_release(uint64_t id);
int prof_session_start(unsigned int source, unsigned int rate);
int prof_session_stop(void);
int prof_session_set_events(const struct xenoprof2_events *events);
int prof_session_set_stacks(const struct xenoprof2_stacks *stacks);
int prof_session_invite(struct xenoprof2_invite *invite);
int prof_session_describe_pmu(struct xenoprof2_pmu *info);
int prof_session_watch(void);

/* Frees one buffer a call, and returns -ERESTART while there are more. */
int prof_session_close(void);

/* The first buffer whose id is at least @id, or NULL. */
struct prof_buffer *prof_session_find(uint64_t id);

#endif /* OPROFILE_SESSION_H */
