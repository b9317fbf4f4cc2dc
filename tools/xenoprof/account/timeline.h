/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each domain's work and waiting in the steps of an account that was made with_timeline. */
#ifndef XENOPROF_ACCOUNT_TIMELINE_H
#define XENOPROF_ACCOUNT_TIMELINE_H

#include "account/account.h"

/* The layers of work are Xen, kernel and user, by their modes, and then the work without samples.
 */
#define LAYER_UNSAMPLED MODE_IDLE
#define NR_LAYERS (LAYER_UNSAMPLED + 1)

struct layers {
	double cpus[NR_LAYERS]; /* In the unit of struct cpu_use. */
};

struct timeline {
	const struct account *account;
	size_t steps; /* 0 if the samples have no times. */
	/* The weights that pass the filter, by step, domain and layer. */
	struct dictionary *selected;
};

void timeline_init(struct timeline *timeline, const struct account *account);
void timeline_deinit(struct timeline *timeline);

/*
 * @step may be WHOLE_WINDOW.  A burst of ticks can make a step exceed the domain's vCPUs.  Its
 * figure is not clamped, so that steps add up to a longer window's figure.
 */
struct layers timeline_layers(const struct timeline *timeline, const struct domain *domain,
			      uint32_t step);

#endif
