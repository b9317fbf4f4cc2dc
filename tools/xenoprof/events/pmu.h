/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What Xen says of the host's counters, in words. */
#ifndef XENOPROF_EVENTS_PMU_H
#define XENOPROF_EVENTS_PMU_H

#include <stdint.h>

#include "util/error.h"
#include "xenoprof2.h"

/* Such as "intel v4" or "amd perfmon-v2". */
char *pmu_driver_name(const struct xenoprof2_pmu *pmu);

/* Such as "3 of 4 general counters free, and fixed ones for cycles". */
char *pmu_capacity(const struct xenoprof2_pmu *pmu);

/* Fails with the reason, and the remedy if there is one. */
bool pmu_check(const struct xenoprof2_pmu *pmu, bool for_sampling, GError **error);

/* Fails if guests can read the counters. */
bool pmu_check_private(const struct xenoprof2_pmu *pmu, GError **error);

/* Explains why Xen refused @nr_events events with @result. */
void set_counters_error(GError **error, const struct xenoprof2_pmu *pmu, size_t nr_events,
			int result);

#endif
