/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a backend is to sample, and the batch that one drain returns. */
#ifndef XENOPROF_BACKEND_BATCH_H
#define XENOPROF_BACKEND_BATCH_H

#include "session/model.h"
#include "xenoprof2.h"

/* Any padding is zeroed, so two of these can be compared with memcmp(). */
struct sampling {
	const struct source *source; /* NULL if events are only counted. */
	uint32_t rate;
	uint16_t has_meter;
	uint8_t has_waits, has_wake_delays;
	struct xenoprof2_stacks stacks;
	struct xenoprof2_events events; /* The sampled events, and then the meter's. */
};

static inline uint32_t nr_sampled(const struct sampling *sampling)
{
	return sampling->events.nr_events - sampling->events.nr_counted;
}

/* One domain's part of a batch: its samples and counts since the previous batch. */
struct domain_delta {
	uint32_t key;
	uint32_t begin, end; /* The byte range of its samples in the batch's records. */
	uint64_t increments[NR_COUNTS];
	int64_t unexplained; /* Samples that were taken, and are neither here nor counted. */
	uint64_t metered[XENOPROF2_MAX_EVENTS];
	bool is_denied; /* XSM keeps its samples from us. */
	bool is_last; /* The domain has gone. */
};

struct scheduling_change {
	uint32_t key;
	struct scheduling scheduling;
};

struct batch {
	uint64_t until_ns; /* By the backend's clock, which is that of the samples. */
	uint64_t ticks; /* How often each CPU was sampled, or 0 if the source has no ticks. */
	uint32_t cpus;
	uint32_t starved_cpus; /* CPUs that are sampled far below the rate. */
	bool has_stopped; /* The source does not run, though it should. */
	uint64_t xen_bytes; /* The memory that the profiler holds in Xen. */
	GPtrArray *new_domains; /* Each has a key that was never used before. */
	GArray *deltas;
	GByteArray *records; /* Each a struct xenoprof2_sample, with its parts. */
	bool has_vcpu_times;
	GArray *vcpu_counts;
	GArray *scheduling_changes;
	char *warning; /* For every session that receives the batch; or NULL. */

	/* For the recorder to fill in. */
	uint64_t number, from_ns;
	bool has_own_samples; /* Whether the recorder's own domain has samples. */
	struct sampling sampling;
};

/* The point between two batches. */
struct boundary {
	uint64_t batch; /* The number of the batch after the boundary. */
	uint64_t time_ns;
};

struct batch *batch_create(void);
void batch_destroy(struct batch *batch);

/* Keeps the batch's memory, since fresh pages cost a PV dom0 more than the copy into them. */
void batch_empty(struct batch *batch);

/* Adds @delta, unless it is empty.  Its samples are the records from delta->begin to the end. */
void batch_add_delta(struct batch *batch, struct domain_delta *delta);

void batch_add_scheduling(struct batch *batch, uint32_t key, const struct scheduling *scheduling);

/* A key for a backend's new domain. */
uint32_t next_domain_key(void);

static inline struct domain_delta *delta_at(const struct batch *batch, size_t i)
{
	return &g_array_index(batch->deltas, struct domain_delta, i);
}

static inline const struct xenoprof2_sample *record_at(const struct batch *batch, uint32_t offset)
{
	return (const struct xenoprof2_sample *)(batch->records->data + offset);
}

#endif
