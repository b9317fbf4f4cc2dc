/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counting samples by raw address, so that each distinct one is resolved only once. */
#ifndef XENOPROF_ACCOUNT_AGGREGATE_H
#define XENOPROF_ACCOUNT_AGGREGATE_H

#include "account/buckets.h"
#include "account/functions.h"
#include "account/ledger.h"
#include "account/vcpu_ledger.h"

/* What tells samples apart, besides domain, mode, event, address and whom they serve. */
enum detail {
	DETAIL_VCPU = 1 << 0,
	DETAIL_CPU = 1 << 1,
	DETAIL_PID = 1 << 2,
	DETAIL_ANY_ADDRESS = 1 << 3, /* Also where no symbol can be had. */
	DETAIL_PROCESS = 1 << 4,
	DETAIL_THREAD = 1 << 5,
	DETAIL_ADDRESS_SPACE = 1 << 6,
	DETAIL_TIME = 1 << 7,
	DETAIL_WAITER = 1 << 8,
	DETAIL_UNNAMED_SPACE =
		1 << 9, /* The address space of user code, in a domain without processes. */
};

/* All that samples have in common but their address.  A detail that was not asked for is 0. */
struct origin {
	uint64_t epoch_ns; /* When the domain's images last changed before the sample. */
	struct image *program; /* Or NULL. */
	uint64_t bias; /* Of the program's mapping, with DETAIL_ANY_ADDRESS. */
	uint64_t address_space;
	const char *process, *container;
	uint32_t domain, vcpu, cpu, pid, tid, interval;
	uint32_t serves, waiter; /* Domain keys, or 0. */
	uint16_t mode, event, service;
	uint16_t passes_stack_filter;
};

/* The samples of one origin. */
struct origin_tally {
	struct origin origin;
	/* Truncated stacks, and those of them that end before user space. */
	uint64_t cut_short, cut_in_kernel;
	uint64_t own_stacks; /* The profiler's, whose user space is left out on purpose. */
	uint64_t untimed;
	uint32_t last_bucket; /* An index plus 1. */
	bool has_stacks;
};

/* A sample that has been counted. */
struct counted {
	const struct sample *sample;
	const struct domain *domain;
	const struct process *process; /* Or NULL. */
	const struct origin *origin;
	uint64_t address; /* As its bucket has it. */
	uint32_t bucket; /* An index, which is the same in every pass with the same details. */
	uint32_t interval; /* In the pass's ledger. */
	struct amount amount;
};

typedef void bucket_visitor(void *context, const struct counted *counted);

struct pass_options {
	unsigned int details;
	struct ledger *ledger; /* The pass fills and closes it. */
	struct stack_filter *stack_filter; /* Or NULL. */
	bucket_visitor *visit; /* Or NULL. */
	void *context;
	struct vcpu_ledger *vcpus; /* To be filled and closed, or NULL. */
};

struct aggregate {
	GArray *buckets;
	struct dictionary *origins;
	uint64_t weight_units[MAX_EVENTS]; /* The greatest common divisor of the weights. */
};

/*
 * Reads the session's samples.  Work that was measured but that the source cannot sample comes
 * last, as a pseudo-sample of MODE_UNSEEN with a weight and a sample count of 0.
 */
struct aggregate *aggregate_create(struct session *session, const struct pass_options *options);
void aggregate_destroy(struct aggregate *aggregate);

struct location locate_origin(const struct session *session, const struct origin *origin,
			      uint64_t address);

static inline struct location locate_bucket(const struct session *session,
					    const struct bucket *bucket)
{
	return locate_origin(session, bucket->origin, bucket->address);
}

#endif
