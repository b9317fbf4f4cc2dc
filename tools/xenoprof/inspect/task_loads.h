/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How a sample learns its task.  A page table alone would not tell: kernel threads borrow the last
 * process's, and a new process is likely to get the one that has just been freed.  So whoever takes
 * the sample follows the vCPU's pointer to its task, and copies what no other task ever has.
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

	/* In a task, for a sampler that cannot stop the vCPU: their sum rises with each switch. */
	uint32_t sleeps_at, preemptions_at;

	uint32_t nr_vcpus;
	uint64_t addresses[]; /* Of each one's pointer; 0 if unknown. */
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
