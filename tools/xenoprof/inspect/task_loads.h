/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The chain of memory loads by which a sampler finds the running task.  A page table alone would
 * not identify it: kernel threads borrow the last process's, and a new process is likely to get one
 * that has just been freed.  So the sampler follows the vCPU's current_task pointer, and copies the
 * fields that together are unique to the task.
 */
#ifndef XENOPROF_INSPECT_TASK_LOADS_H
#define XENOPROF_INSPECT_TASK_LOADS_H

#include "inspect/view.h"
#include "xenoprof2.h"

enum task_word { WORD_TASK, WORD_TID, WORD_LEADER, WORD_PID, WORD_STARTED, WORD_EXECS };

struct task_loads {
	uint64_t page_table;
	unsigned int paging_levels;
	struct xenoprof2_load loads[XENOPROF2_NR_LOADS]; /* By enum task_word. */

	/*
	 * The offsets of a task's two context-switch counts, whose sum rises with each switch.
	 * They are for a sampler that cannot stop the vCPU.
	 */
	uint32_t sleeps_at, preemptions_at;

	uint32_t nr_vcpus;
	uint64_t addresses[]; /* Of each vCPU's current_task pointer; 0 if unknown. */
};

/* Fills in the view's @map too.  The error has no remedy. */
struct task_loads *find_task_loads(struct linux_view *view, struct linux_map *map,
				   const struct guest_kernel *kernel, uint32_t nr_vcpus,
				   GError **error);

static inline size_t task_loads_size(uint32_t nr_vcpus)
{
	return sizeof(struct task_loads) + nr_vcpus * sizeof(uint64_t);
}

#endif
