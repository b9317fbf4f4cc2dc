/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One domain's samples that have been stored, and whose stacks wait for unwind rules to arrive. */
#ifndef XENOPROF_RECORDER_STACK_QUEUE_H
#define XENOPROF_RECORDER_STACK_QUEUE_H

#include "recorder/stacks.h"

/* All zeros is an empty queue. */
struct stack_queue {
	GQueue waiting;
	size_t bytes;
};

void stack_queue_clear(struct stack_queue *queue);

/* @tried_version is the kernel's version when the sample was first unwound, or 0 if it was not. */
void stack_queue_add(struct stack_queue *queue, const struct sample *sample, struct cursor parts,
		     uint64_t tried_version);

/* A lower bound on the time of the oldest waiting sample, or TIME_FOREVER. */
uint64_t stack_queue_oldest(const struct stack_queue *queue);

typedef void stack_visitor(void *context, const struct sample *sample);

/*
 * Unwinds some of the samples that are ready, or older than @overdue_ns, and visits those whose
 * stacks may have improved.  Returns whether more are ready.
 */
bool stack_queue_work(struct stack_queue *queue, const struct code_info *known, unsigned int depth,
		      uint64_t now_ns, uint64_t overdue_ns, stack_visitor *visit, void *context);

#endif
