/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The consumer's side of a ring. */
#ifndef XENOPROF_BACKEND_RING_READER_H
#define XENOPROF_BACKEND_RING_READER_H

#include <stdbool.h>
#include <stdint.h>

#include "xenoprof2.h"

typedef void record_visitor(void *context, const struct xenoprof2_record *record);

/* Consumes up to about @limit bytes.  Returns false if the ring is corrupt. */
bool drain_records(struct xenoprof2_ring *ring, const uint8_t *data, uint32_t size, uint32_t limit,
		   record_visitor *visit, void *context);

#endif
