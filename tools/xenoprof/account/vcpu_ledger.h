/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The vCPUs' time: how long each ran, waited for a CPU, was blocked or was offline. */
#ifndef XENOPROF_ACCOUNT_VCPU_LEDGER_H
#define XENOPROF_ACCOUNT_VCPU_LEDGER_H

#include "account/pieces.h"
#include "util/dictionary.h"

struct vcpu_use {
	double ns[NR_VCPU_STATES];
};

struct vcpu_entry {
	uint32_t vcpu;
	struct vcpu_use use;
};

/*
 * A holder is the domain that had the CPU during a wait.  Weights are estimates, and only their
 * ratios matter.
 */
struct holder_entry {
	uint32_t holder; /* A domain's key, or 0 if it is unknown. */
	double weight;
};

struct interval_holder {
	uint32_t interval, domain, holder;
	double weight;
};

struct domain_times {
	struct vcpu_use all;
	GPtrArray *vcpus; /* In the order of their numbers, once the ledger is closed. */
	GPtrArray *holders;
	uint64_t delays[NR_DELAY_BUCKETS], wake_ups;
};

struct vcpu_ledger {
	const struct session *session;
	struct grid grid;
	double known_ns; /* How much of the window the session has vCPU times for. */
	double *known_in_intervals;
	GPtrArray *domains; /* Of struct domain_times, by key.  Any may be NULL. */
	struct dictionary *vcpus, *holders, *in_intervals;
	struct dictionary *holders_in_intervals; /* NULL without vcpu_ledger_count_holders(). */
};

struct vcpu_ledger *vcpu_ledger_create(const struct session *session, struct grid grid);
void vcpu_ledger_destroy(struct vcpu_ledger *ledger);

/* Makes the ledger count holders for each interval too.  Call it before anything is added. */
void vcpu_ledger_count_holders(struct vcpu_ledger *ledger);

void vcpu_ledger_add(struct vcpu_ledger *ledger, const struct part *part,
		     const struct vcpu_times *times);
void vcpu_ledger_close(struct vcpu_ledger *ledger);

/* NULL if the window has no vCPU times for the domain. */
static inline const struct domain_times *times_of(const struct vcpu_ledger *ledger,
						  const struct domain *domain)
{
	return domain->key < ledger->domains->len ? ledger->domains->pdata[domain->key] : NULL;
}

/* @domain is a key. */
struct vcpu_use *vcpu_use_in(const struct vcpu_ledger *ledger, uint32_t interval, uint32_t domain);

double runstate_ns(const struct vcpu_use *use, enum runstate runstate);

/* The time not spent offline, which is the whole in "N% of the time". */
static inline double online_ns(const struct vcpu_use *use)
{
	return runstate_ns(use, RUNSTATE_RUNNING) + runstate_ns(use, RUNSTATE_WAITING) +
	       runstate_ns(use, RUNSTATE_BLOCKED);
}

/* Whether the source could tell what the vCPUs were blocked on, at least for some time. */
static inline bool knows_blockers(const struct vcpu_use *use)
{
	return use->ns[VCPU_ON_TIMER] + use->ns[VCPU_ON_DISK] + use->ns[VCPU_ON_NETWORK] > 0;
}

/* Converts to vCPUs: 1.0 is one vCPU, all of the time. */
static inline double ns_to_vcpus(const struct vcpu_ledger *ledger, double ns)
{
	return ns / ledger->known_ns;
}

/*
 * A domain's time in @runstate, in vCPUs; NAN if unknown.  An @interval of OUTSIDE_WINDOW means the
 * whole window.
 */
double runstate_vcpus(const struct vcpu_ledger *ledger, uint32_t interval,
		      const struct domain *domain, enum runstate runstate);

#endif
