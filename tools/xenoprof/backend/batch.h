/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a backend is to sample, and what one drain of it yields. */
#ifndef XENOPROF_BACKEND_BATCH_H
#define XENOPROF_BACKEND_BATCH_H

#include "session/model.h"
#include "xenoprof2.h"

/* It has no padding that is not zeroed, so two are compared by their bytes. */
struct sampling {
	const struct source *source; /* NULL if events are only counted. */
	uint32_t rate;
	uint16_t has_meter;
	uint8_t has_waits, has_wake_delays;
	struct xenoprof2_stacks stacks;
	struct xenoprof2_events events; /* The sampled ones, and then those of the meter. */
};

static inline uint32_t nr_sampled(const struct sampling *sampling)
{
	return sampling->events.nr_events - sampling->events.nr_counted;
}

/* Of one domain, since the batch before. */
struct yield {
	uint32_t key;
	uint32_t begin, end; /* Its samples in the batch's records. */
	uint64_t gains[NR_COUNTS];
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
	uint32_t starved_cpus; /* They get far less than the rate. */
	bool has_stopped; /* The source does not run, though it should. */
	uint64_t xen_bytes; /* That the profiler holds. */
	GPtrArray *new_domains; /* Each has a key that no earlier one had. */
	GArray *yields;
	GByteArray *records; /* Each a struct xenoprof2_sample, with its parts. */
	bool has_vcpu_times;
	GArray *vcpu_counts;
	GArray *scheduling_changes;
	char *warning; /* For each session that has the batch; or NULL. */

	/* For the recorder to fill in. */
	uint64_t number, from_ns;
	bool has_own_samples; /* Of the domain that it runs in. */
	struct sampling sampling;
};

/* Between two batches. */
struct boundary {
	uint64_t batch; /* The number of the one after it. */
	uint64_t time_ns;
};

struct batch *batch_create(void);
void batch_destroy(struct batch *batch);

/* It keeps its memory, since fresh pages cost a PV dom0 more than the copy into them. */
void batch_empty(struct batch *batch);

/* Adds it, unless it has nothing.  Its samples are those from yield->begin on. */
void batch_add_yield(struct batch *batch, struct yield *yield);

void batch_add_scheduling(struct batch *batch, uint32_t key, const struct scheduling *scheduling);

/* A key for a backend's new domain. */
uint32_t next_domain_key(void);

static inline struct yield *yield_at(const struct batch *batch, size_t i)
{
	return &g_array_index(batch->yields, struct yield, i);
}

static inline const struct xenoprof2_sample *record_at(const struct batch *batch, uint32_t offset)
{
	return (const struct xenoprof2_sample *)(batch->records->data + offset);
}

#endif
