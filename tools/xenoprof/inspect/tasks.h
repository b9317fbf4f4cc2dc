/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a task's own structures tell of its process. */
#ifndef XENOPROF_INSPECT_TASKS_H
#define XENOPROF_INSPECT_TASKS_H

#include "inspect/view.h"

/* One process, from one exec to the next.  No two have the same. */
struct life_id {
	uint64_t pid, started, execs;
};

/* Where a sample found it. */
struct task_place {
	uint64_t leader, thread;
};

/* Whether that is still there, and not in the middle of an exec. */
bool is_same_life(struct linux_view *view, struct task_place at, struct life_id id);

char *read_process_name(struct linux_view *view, uint64_t leader);

/* As container_name() gives it. */
char *read_container(struct linux_view *view, uint64_t leader);

/* The address of its mm_struct, or 0 for a kernel thread and for one that is ending. */
uint64_t find_mm(struct linux_view *view, struct task_place at);

/* @root is the frame of the page table that a sample of user code had. */
bool can_own_page_table(struct linux_view *view, uint64_t mm, uint64_t root);

#endif
