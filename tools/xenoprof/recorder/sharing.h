/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One source for many subscribers.  The host samples at the highest rate that any wants, and each
 * gets as many of those samples as it asked for, with weights that stand for the rest.
 */
#ifndef XENOPROF_RECORDER_SHARING_H
#define XENOPROF_RECORDER_SHARING_H

#include "recorder/demand.h"

/* The demands have at most one source between them.  Returns false if they have too many events. */
bool merge_demands(struct sampling *sampling, const GPtrArray *demands);

/* The buffer size that a vCPU's samples need, if the user gave none. */
uint64_t usual_ring_bytes(const struct sampling *sampling, uint32_t cpu_khz);

/* The host's index of each of the demand's events, or -1. */
void find_slots(const struct demand *demand, const struct sampling *sampling,
		int slots[XENOPROF2_MAX_EVENTS]);

/* What one demand takes of a batch's samples. */
struct share {
	struct share_of_event {
		int own_index; /* Or -1. */
		double ratio; /* The demand's rate over the host's. */
		uint64_t own_period; /* If not 0, the ratio is each sample's period over this. */
		uint32_t excluded_modes;
	} events[XENOPROF2_MAX_EVENTS];
	double ratio; /* For ticks, and for samples of which only the number is known. */
};

void share_init(struct share *share, const struct demand *demand, const struct sampling *sampling);

/*
 * Downsamples one event in one domain.  From each run of samples that are together worth one, it
 * picks one at random.  So a domain gets its share to within a sample, and no periodic work can
 * hide.
 */
struct thinner {
	double credit, next_pick;
};

void thinner_init(struct thinner *thinner);

/* Returns whether the sample is kept, and then raises its @period to what it stands for. */
bool thinner_keeps(struct thinner *thinner, const struct share_of_event *event, uint64_t *period);

/* Returns @amount times @ratio, rounded.  The rounding error is carried over in @carry. */
uint64_t scale_count(uint64_t amount, double ratio, double *carry);

#endif
