/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads one guest's processes and programs, so that neither the samples nor other guests wait.  One
 * thread looks at the processes before they end.  Another reads their programs, which takes longer.
 */
#ifndef XENOPROF_INSPECT_INSPECTOR_H
#define XENOPROF_INSPECT_INSPECTOR_H

#include "inspect/census.h"

struct inspector_options {
	struct guest_memory *memories[2]; /* One for each thread.  It takes them. */
	struct guest_kernel kernel;
	uint32_t nr_vcpus;
	bool is_own_domain;
	int news_fd; /* An eventfd, written when an errand is done. */
};

/* The first one that comes back has the loads or the trouble, and no look. */
struct errand {
	struct census_look look;
	uint64_t until_ns; /* The end of the batch. */
	int64_t given_us;
	char *sysroot; /* Or NULL. */

	struct task_loads *loads;
	GPtrArray *tables; /* For each of the look's programs, from read_guest_program(). */
	char *trouble; /* Why it has given up, with no remedy; or NULL. */
};

struct errand *errand_create(void);
void errand_destroy(struct errand *errand);

struct inspector *inspector_start(const struct inspector_options *options);
void inspector_stop(struct inspector *inspector);

/* They come back in their order. */
void inspector_give(struct inspector *inspector, struct errand *errand);

/* NULL if none is done. */
struct errand *inspector_take(struct inspector *inspector);

#endif
