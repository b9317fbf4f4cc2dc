/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This machine's processes, from the kernel: their current state, and each change. */
#ifndef XENOPROF_AGENT_TASKS_H
#define XENOPROF_AGENT_TASKS_H

#include "session/processes.h"

struct task_event {
	struct process_event event; /* Timed by local_clock_ns(), and with no name yet. */
	char *text; /* The name, or the path of what was mapped. */
	uint64_t file_offset, inode;
};

/* An array that frees its events' texts. */
GArray *task_events_create(void);

/* Forks, execs, mappings and exits, from dummy perf events, which use no counter. */
struct task_feed *task_feed_open(GError **error);
void task_feed_close(struct task_feed *feed);

/* Appends the new events, unsorted.  Returns false if any may have been missed. */
bool task_feed_read(struct task_feed *feed, GArray *events);

/* The process's container_name(), or NULL if the process has gone. */
char *find_container(uint32_t pid);

/* Appends the processes that there are now, from /proc, as if they began at @time_ns. */
void scan_processes(GArray *events, uint64_t time_ns);

#endif
