/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples that a thread in dom0 has taken of one domain, until the next drain. */
#ifndef XENOPROF_BACKEND_SAMPLE_QUEUE_H
#define XENOPROF_BACKEND_SAMPLE_QUEUE_H

#include "backend/batch.h"

/*
 * Limits for all domains together.  Past MAX_QUEUE_BYTES_WITH_STACKS a sample loses its stack, and
 * past MAX_QUEUE_BYTES the sample is lost.
 */
#define MAX_QUEUE_BYTES_WITH_STACKS (48 << 20)
#define MAX_QUEUE_BYTES (64 << 20)

struct sample_queue {
	GByteArray *records; /* Or NULL. */
	uint64_t increments[NR_COUNTS];
};

/* @queued_bytes is the total of all domains' queues. */
void sample_queue_put(struct sample_queue *queue, struct xenoprof2_sample *sample,
		      size_t *queued_bytes);

/* Moves the queue's contents into the batch, as the delta of the domain with @key. */
void sample_queue_drain(struct sample_queue *queue, struct batch *batch, uint32_t key,
			bool is_last);
void sample_queue_clear(struct sample_queue *queue);

#endif
