/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copying the rings of one of Xen's buffers into a batch. */
#ifndef XENOPROF_BACKEND_RINGS_H
#define XENOPROF_BACKEND_RINGS_H

#include "backend/batch.h"
#include "host/profiler.h"

/* Xen keeps running totals, so this remembers how much of each is already in a batch. */
struct rings {
	struct mapped_buffer buffer;
	uint64_t counts[NR_COUNTS], metered[XENOPROF2_MAX_EVENTS];
	uint64_t copied;
	int64_t unexplained;
};

/*
 * Appends the samples to the batch's records, and adds the counts to @delta.  @is_quiescent says
 * that nothing is being sampled, so the counts must add up.  Returns false if a ring is corrupt.
 */
bool rings_drain(struct rings *rings, struct batch *batch, struct domain_delta *delta,
		 uint32_t nr_metered, bool is_quiescent);

/* The size in pages for each of @nr_rings rings, in a Xen that allows @max_pages in all. */
uint32_t choose_ring_pages(uint64_t bytes, bool is_exact, uint64_t nr_rings, uint64_t max_pages);

#endif
