/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One batch of a guest's samples, grouped by process. */
#ifndef XENOPROF_INSPECT_SAMPLED_PROCESSES_H
#define XENOPROF_INSPECT_SAMPLED_PROCESSES_H

#include "inspect/task_loads.h"
#include "inspect/tasks.h"

struct code_page {
	uint64_t address;
	uint64_t frame; /* Mapped at address when the sample was taken; 0 if unknown. */
};

struct sampled_process {
	struct process_identity id;
	struct task_place at;
	uint64_t first_ns, last_ns, samples;
	uint64_t root; /* The page table of its user code; 0 if none was hit. */
	GArray *pages; /* The struct code_page of each user sample.  May have duplicates. */
};

/* Returns a tree that owns its struct sampled_process values, keyed by their identities. */
GTree *sampled_processes_create(void);

/* Adds a sample to its process.  @recent is the result for the previous sample, or NULL. */
struct sampled_process *sampled_processes_add(GTree *sampled_processes,
					      struct sampled_process *recent,
					      const struct xenoprof2_sample *sample,
					      const uint64_t *words, uint64_t code_frame);

/*
 * Lists the processes by their first samples, and sorts each one's pages.  The list borrows them.
 */
GPtrArray *sampled_processes_list(GTree *sampled_processes);

#endif
