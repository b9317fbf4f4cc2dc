/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Passes the batches on to the subscribers, in slices, so that a drain never waits for it. */
#ifndef XENOPROF_RECORDER_DELIVERY_H
#define XENOPROF_RECORDER_DELIVERY_H

#include "recorder/arbiter.h"

/* Where it is in the oldest batch.  Zeroed, it is at the start. */
struct delivery {
	bool is_begun;
	uint64_t batch; /* Its number, if so. */
	size_t yield;
	uint32_t offset;
};

/* Works for a moment.  Returns when to come again, by the backend's clock, or TIME_FOREVER. */
uint64_t deliver_some(struct delivery *delivery, struct arbiter *arbiter);

/* Holds nothing back. */
void deliver_all(struct delivery *delivery, struct arbiter *arbiter);

#endif
