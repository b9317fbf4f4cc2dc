/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples that a thread in dom0 has taken of one domain, until the next drain. */
#ifndef XENOPROF_BACKEND_HOLDING_H
#define XENOPROF_BACKEND_HOLDING_H

#include "backend/batch.h"

/* Of all domains together.  Past the first a sample loses its stack, and past the second it is
 * lost. */
#define MAX_HELD_WITH_STACKS (48 << 20)
#define MAX_HELD_BYTES (64 << 20)

struct holding {
	GByteArray *records; /* Or NULL. */
	uint64_t gains[NR_COUNTS];
};

/* @held_bytes is of all domains. */
void holding_put(struct holding *holding, struct xenoprof2_sample *sample, size_t *held_bytes);

/* Moves it all into the batch, as the yield of the domain with @key. */
void holding_drain(struct holding *holding, struct batch *batch, uint32_t key, bool is_last);
void holding_clear(struct holding *holding);

#endif
