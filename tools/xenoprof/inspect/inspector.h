/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads one guest's processes and programs in two threads, so that neither the samples nor other
 * guests wait.  The scan thread reads processes before they end.  The read thread reads their
 * programs, which takes longer.
 */
#ifndef XENOPROF_INSPECT_INSPECTOR_H
#define XENOPROF_INSPECT_INSPECTOR_H

#include "inspect/process_scanner.h"

struct inspector_options {
	struct guest_memory *memories[2]; /* One for each thread.  The inspector owns them. */
	struct guest_kernel kernel;
	uint32_t nr_vcpus;
	bool is_own_domain;
	int notify_fd; /* An eventfd, written when a job is done. */
};

/*
 * One scan and its results.  The inspector makes the first job itself, with only loads or failure.
 */
struct inspector_job {
	struct process_scan scan;
	uint64_t until_ns; /* The end of the batch. */
	int64_t submitted_us;
	char *sysroot; /* Or NULL. */

	struct task_loads *loads;
	GPtrArray *tables; /* For each of scan.programs, from read_guest_program(). */
	char *failure; /* Why the inspector gave up, with no remedy; or NULL. */
};

struct inspector_job *inspector_job_create(void);
void inspector_job_destroy(struct inspector_job *job);

struct inspector *inspector_start(const struct inspector_options *options);
void inspector_stop(struct inspector *inspector);

/* Jobs complete in the order in which they were submitted. */
void inspector_submit(struct inspector *inspector, struct inspector_job *job);

/* Returns NULL if no job is done. */
struct inspector_job *inspector_collect(struct inspector *inspector);

#endif
