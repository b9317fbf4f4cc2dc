/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Splits the time between two readings of a vCPU by state and cause. */
#ifndef XENOPROF_BACKEND_VCPU_SPLIT_H
#define XENOPROF_BACKEND_VCPU_SPLIT_H

#include "session/vcpu_times.h"
#include "xenoprof2.h"

struct vcpu_step {
	uint64_t ns[NR_RUNSTATES]; /* As Xen counts them. */
	const struct xenoprof2_vcpu *reading; /* The later reading. */
	bool was_stopped; /* At the earlier reading. */
	bool has_cap;
};

/* Fills in NR_VCPU_STATES times, whose sum is that of step->ns. */
void split_vcpu_step(const struct vcpu_step *step, uint64_t *states_ns);

/*
 * For a vCPU's first reading, which covers all time since its creation: keeps the last @length_ns.
 */
void shorten_vcpu_step(struct vcpu_step *step, uint64_t length_ns);

#endif
