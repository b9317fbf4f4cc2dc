/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From one domain's raw samples to samples with frames.  A sample waits here
 * until the rules for its code have arrived.  Its stack bytes go no further.
 */
#ifndef XENOPROF_RECORD_STACKS_H
#define XENOPROF_RECORD_STACKS_H

#include "record/kernel_code.h"
#include "record/side_band.h"
#include "xenoprof2.h"

/* The fixed part of a record, and its task. */
struct sample convert_sample(const struct xenoprof2_sample *from, uint32_t domain,
			     uint64_t epoch_ns);

struct stack_options {
	struct stream *stream;
	const struct domain *domain;
	struct kernel_code *kernel; /* NULL for the idle domain. */
	struct side_band_state *agent; /* NULL unless it is invited. */
	unsigned int max_depth;
	size_t *waiting_bytes; /* Of all domains. */
};

struct stack_queue *stack_queue_create(const struct stack_options *options);
void stack_queue_destroy(struct stack_queue *queue);

void stack_queue_add(struct stack_queue *queue, const struct sample *sample,
		     const struct xenoprof2_sample *record);

/* Puts those that are ready, and any that have waited too long by @now_ns. */
void stack_queue_work(struct stack_queue *queue, uint64_t now_ns);

/* The time of the oldest that waits, or TIME_FOREVER. */
uint64_t stack_queue_oldest(const struct stack_queue *queue);

#endif
