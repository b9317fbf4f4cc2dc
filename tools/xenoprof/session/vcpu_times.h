/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the vCPUs' time went, and how Xen's scheduler was set for each domain. */
#ifndef XENOPROF_SESSION_VCPU_TIMES_H
#define XENOPROF_SESSION_VCPU_TIMES_H

#include "util/cursor.h"

/* A vCPU is always in exactly one of these states.  The numbers are stored. */
enum vcpu_state {
	VCPU_RUNNING,
	VCPU_RUNNABLE,
	VCPU_CAPPED, /* Offline to Xen, but in effect waiting for a CPU. */
	VCPU_BLOCKED, /* The source cannot tell on what. */
	VCPU_ON_TIMER,
	VCPU_ON_DISK,
	VCPU_ON_NETWORK,
	VCPU_ON_DEVICE_MODEL,
	VCPU_OFFLINE,
	NR_VCPU_STATES,
};

extern const char *const vcpu_state_names[NR_VCPU_STATES];

/* These four add up to the elapsed time, and are in the order of Xen's runstates. */
enum runstate {
	RUNSTATE_RUNNING,
	RUNSTATE_WAITING,
	RUNSTATE_BLOCKED,
	RUNSTATE_OFFLINE,
	NR_RUNSTATES
};

extern const char *const runstate_names[NR_RUNSTATES];

static inline enum runstate runstate_of(enum vcpu_state state)
{
	if (state == VCPU_RUNNING || state == VCPU_OFFLINE)
		return state == VCPU_RUNNING ? RUNSTATE_RUNNING : RUNSTATE_OFFLINE;
	return state < VCPU_BLOCKED ? RUNSTATE_WAITING : RUNSTATE_BLOCKED;
}

/* The kinds of count, after the states.  A state's index is a vCPU, and its amount is in ns. */
enum {
	/* The index is the key of the domain that had the CPU, or 0.  The ns are an estimate. */
	WAITED_BEHIND = NR_VCPU_STATES,
	/*
	 * The amount is the number of wake-ups that took from 2^index / 2 to under 2^index µs to
	 * run.
	 */
	WAKE_DELAYS,
	NR_VCPU_COUNT_KINDS,
};

#define MAX_VCPUS 8192
#define NR_DELAY_BUCKETS 32

static inline uint64_t delay_bucket_start_us(uint32_t bucket)
{
	return (1ULL << bucket) / 2;
}

static inline uint32_t delay_bucket_of(uint64_t us)
{
	return us ? MIN(g_bit_storage(us), NR_DELAY_BUCKETS - 1) : 0;
}

struct vcpu_count {
	uint32_t domain, kind, index;
	uint64_t amount;
};

/* What all domains' vCPUs did in one stretch of time. */
struct vcpu_times {
	uint64_t from_ns, until_ns;
	GArray *counts;
};

static inline GArray *vcpu_counts_create(void)
{
	return g_array_new(false, false, sizeof(struct vcpu_count));
}

static inline struct vcpu_count *vcpu_count_at(const GArray *counts, size_t i)
{
	return &g_array_index(counts, struct vcpu_count, i);
}

/* Times are stored to the microsecond. */
void encode_vcpu_times(GByteArray *body, const struct vcpu_times *times);

/* Appends the counts, skipping those of unknown kinds. */
bool decode_vcpu_times(struct cursor *c, struct vcpu_times *times);

/* A domain's scheduler settings, from time_ns on.  Any string may be NULL. */
struct scheduling {
	uint64_t time_ns;
	char *scheduler;
	uint32_t pool;
	uint32_t weight; /* 0 if the scheduler has none. */
	uint32_t cap; /* In percent of one CPU; 0 for none. */

	/* As xl writes them, such as "all" or "0-3".  If the vCPUs differ, one word for each. */
	char *affinity, *soft_affinity;
};

#define ANY_CPU "all"

void scheduling_clear(struct scheduling *scheduling);
struct scheduling scheduling_copy(const struct scheduling *scheduling);

/* Ignores time_ns. */
bool schedulings_differ(const struct scheduling *a, const struct scheduling *b);

void encode_scheduling(GByteArray *body, const struct scheduling *scheduling);
void decode_scheduling(struct cursor *c, struct scheduling *scheduling);

#endif
