/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CPUs that each domain's selected work kept busy, in all and through time. */
#ifndef XENOPROF_ACCOUNT_TIMELINE_H
#define XENOPROF_ACCOUNT_TIMELINE_H

#include "account/account.h"

/* The layers of work are Xen, kernel and user, by their modes, and then this. */
#define LAYER_UNSAMPLED MODE_IDLE
#define NR_LAYERS (LAYER_UNSAMPLED + 1)

struct layers {
	double cpus[NR_LAYERS]; /* In the unit of struct cpu_use. */
};

struct timeline {
	const struct account *account;
	struct ledger *ledger;
	size_t steps; /* Of equal length, over the window; 0 if the samples have no times. */
	struct dictionary *selected; /* Weights by layer, for each step and domain. */
};

/* It reads the session again. */
void timeline_init(struct timeline *timeline, const struct account *account);
void timeline_deinit(struct timeline *timeline);

/* @step may be WHOLE_WINDOW. */
struct layers timeline_layers(const struct timeline *timeline, const struct domain *domain,
			      uint32_t step);

#endif
