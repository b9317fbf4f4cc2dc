/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the kernel tells of this machine's processes: how they are now, and each change. */
#ifndef XENOPROF_AGENT_TASKS_H
#define XENOPROF_AGENT_TASKS_H

#include "session/processes.h"

struct task_event {
	struct process_event event; /* Its time is by local_clock_ns(), and it has no name yet. */
	char *text; /* The name, or the path of what was mapped. */
	uint64_t file_offset, inode;
};

/* An array that frees its events' texts. */
GArray *task_events_create(void);

/* Forks, execs, mappings and exits, from the kernel's perf events.  They count nothing. */
struct task_feed *task_feed_open(GError **error);
void task_feed_close(struct task_feed *feed);

/* Appends what is new, in no order.  Returns false if any has been missed. */
bool task_feed_read(struct task_feed *feed, GArray *events);

/* As container_name() gives it, or NULL if the process has gone. */
char *find_container(uint32_t pid);

/* Appends the processes that there are now, from /proc, as if they began at @time_ns. */
void scan_processes(GArray *events, uint64_t time_ns);

#endif
