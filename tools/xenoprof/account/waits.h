/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each domain's waiting for a CPU, by its cause, and what ran on that CPU meanwhile. */
#ifndef XENOPROF_ACCOUNT_WAITS_H
#define XENOPROF_ACCOUNT_WAITS_H

#include "account/aggregate.h"
#include "account/vcpu_ledger.h"

enum wait_cause { BEHIND_DOMAIN, BEHIND_XEN, BEHIND_CAP, BEHIND_UNKNOWN, NR_WAIT_CAUSES };

extern const char *const wait_cause_names[NR_WAIT_CAUSES];

/* A function that the holder was sampled in, while the domain waited for that CPU. */
struct wait_work {
	const char *process; /* Or NULL. */
	const char *image, *symbol; /* The symbol is NULL if it is unresolved. */
	enum mode mode;
	struct amount amount;
};

struct wait {
	const struct domain *domain;
	const struct domain *holder; /* NULL for the cap, and if it is unknown. */
	enum wait_cause cause;
	double ns;
	GPtrArray *work; /* The heaviest first; or NULL. */
	struct amount all_work;
};

struct waits {
	GPtrArray *list; /* Grouped by domain, with each domain's longest wait first. */
	struct dictionary *by_pair, *works;
};

/* For all domains. */
struct waits *waits_create(const struct vcpu_ledger *ledger);
void waits_destroy(struct waits *waits);

/* For a bucket whose origin has a waiter. */
void waits_add_work(struct waits *waits, struct names *names, const struct bucket *bucket,
		    struct location location);
void waits_close(struct waits *waits);

static inline const struct wait *wait_at(const struct waits *waits, size_t i)
{
	return i < waits->list->len ? waits->list->pdata[i] : NULL;
}

static inline double work_percent(const struct wait *wait, const struct wait_work *work)
{
	return 100 * work->amount.weight / wait->all_work.weight;
}

/* The holder's name in machine-readable output, where NULL means the cap. */
static inline const char *behind_name(const struct wait *wait)
{
	if (wait->holder)
		return wait->holder->name;
	return wait->cause == BEHIND_CAP ? NULL : "(unknown)";
}

/* The settings that applied in the window, as a range of domain->schedulings. */
struct scheduling_range {
	const struct scheduling *first, *end;
};

struct scheduling_range scheduling_in_window(const struct session *session,
					     const struct domain *domain);

/* By the wall clock, and no earlier than the window. */
int64_t scheduling_start_ns(const struct session *session, const struct scheduling *scheduling);

#endif
