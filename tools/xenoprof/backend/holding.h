/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples that a thread in dom0 has taken of one domain, until the next drain. */
#ifndef XENOPROF_BACKEND_HOLDING_H
#define XENOPROF_BACKEND_HOLDING_H

#include "backend/batch.h"

/*
 * Limits for all domains together.  Past MAX_QUEUE_BYTES_WITH_STACKS a sample loses its stack, and
 * past MAX_QUEUE_BYTES the sample is lost.
 */
#define MAX_HELD_WITH_STACKS (48 << 20)
#define MAX_HELD_BYTES (64 << 20)

struct holding {
	GByteArray *records; /* Or NULL. */
	uint64_t gains[NR_COUNTS];
};

/* @queued_bytes is the total of all domains' queues. */
void holding_put(struct holding *holding, struct xenoprof2_sample *sample, size_t *held_bytes);

/* Moves the queue's contents into the batch, as the delta of the domain with @key. */
void holding_drain(struct holding *holding, struct batch *batch, uint32_t key, bool is_last);
void holding_clear(struct holding *holding);

#endif
