/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Settings of this process, and the state of other processes on this machine. */
#ifndef XENOPROF_UTIL_PROCESS_H
#define XENOPROF_UTIL_PROCESS_H

#include <sys/types.h>

enum process_state { PROCESS_RUNS, PROCESS_IS_STOPPED, PROCESS_IS_DYING };

/*
 * A killed process keeps its files open for a while, so open files do not prove that it runs.  A
 * process that does not exist counts as dying.
 */
enum process_state process_state_of(pid_t pid);

/*
 * For a process that runs beside what it measures: in a PV domain, each page fault is several traps
 * into Xen.
 */
void keep_freed_memory(void);

/* For g_spawn(): a child that outlives us must not get our terminal's signals. */
void leave_session(void *unused);

#endif
