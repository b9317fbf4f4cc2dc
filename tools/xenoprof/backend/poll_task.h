/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reading a polled vCPU's task.  The vCPU runs on, so the caller reads before and after a sample.
 */
#ifndef XENOPROF_BACKEND_POLL_TASK_H
#define XENOPROF_BACKEND_POLL_TASK_H

#include "backend/poll_pages.h"
#include "inspect/task_loads.h"

struct task_reader {
	struct poll_pages *pages;
	struct guest_memory *own_memory; /* For our own domain, which we cannot map; else NULL. */
	uint32_t domid;
	const struct task_loads *loads;
};

struct polled_task {
	struct xenoprof2_words_part part;
	uint64_t switches;
};

bool read_polled_task(const struct task_reader *reader, uint32_t vcpu,
		      struct polled_task *task_ret);

#endif
