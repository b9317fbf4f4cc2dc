/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For tests that look at one ring's samples, with the recorder's reader. */
#ifndef XENOPROF_TESTS_UNIT_DRAIN_RING_H
#define XENOPROF_TESTS_UNIT_DRAIN_RING_H

#include "backend/ring_reader.h"

struct sample_visitor {
	void (*visit)(void *context, const struct xenoprof2_sample *sample);
	void *context;
};

static inline void visit_if_sample(void *context, const struct xenoprof2_record *record)
{
	const struct sample_visitor *visitor = context;

	if (record->type == XENOPROF2_RECORD_SAMPLE &&
	    record->size >= sizeof(struct xenoprof2_sample))
		visitor->visit(visitor->context, (const struct xenoprof2_sample *)record);
}

#define drain_ring(ring, data, size, visit, context)           \
	drain_records(ring, data, size, size, visit_if_sample, \
		      &(struct sample_visitor){ visit, context })

#endif
