/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading a process's identity, name, container and mm from its task_struct. */
#ifndef XENOPROF_INSPECT_TASKS_H
#define XENOPROF_INSPECT_TASKS_H

#include "inspect/view.h"

/* Identifies one process uniquely, from one exec to the next. */
struct process_identity {
	uint64_t pid, started, execs;
};

/* The addresses of the task_structs that a sample found. */
struct task_place {
	uint64_t leader, thread;
};

/* Whether the process @id is still at @at, and is not in the middle of an exec. */
bool is_same_process(struct linux_view *view, struct task_place at, struct process_identity id);

char *read_process_name(struct linux_view *view, uint64_t leader);

/* The process's container_name(). */
char *read_container(struct linux_view *view, uint64_t leader);

/* The address of the process's mm_struct, or 0 for a kernel thread or an exiting process. */
uint64_t find_mm(struct linux_view *view, struct task_place at);

/* Whether @root, the frame of a user sample's page table, can belong to @mm. */
bool can_own_page_table(struct linux_view *view, uint64_t mm, uint64_t root);

#endif
