/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Passes the batches on to the subscribers in short time slices, so that no drain is delayed. */
#ifndef XENOPROF_RECORDER_DELIVERY_H
#define XENOPROF_RECORDER_DELIVERY_H

#include "recorder/arbiter.h"

/* The position in the oldest batch.  All zeros is the start. */
struct delivery {
	bool is_begun;
	uint64_t batch; /* The batch's number, if is_begun. */
	size_t delta;
	uint32_t offset;

	uint64_t late_ns; /* The time that the preceding unbroken run of late batches covers. */
};

/* Works for one slice.  Returns when to call again, by the backend's clock, or TIME_FOREVER. */
uint64_t deliver_some(struct delivery *delivery, struct arbiter *arbiter);

/* Delivers every batch now, without waiting for agents or names. */
void deliver_all(struct delivery *delivery, struct arbiter *arbiter);

#endif
