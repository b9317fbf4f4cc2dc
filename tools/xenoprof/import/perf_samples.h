/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The second pass over a perf.data, which stores its samples. */
#ifndef XENOPROF_IMPORT_PERF_SAMPLES_H
#define XENOPROF_IMPORT_PERF_SAMPLES_H

#include "import/perf_survey.h"

struct perf_tally {
	uint64_t in_idle_task; /* Samples of a clock that goes on while a CPU sleeps. */
	uint64_t without_user_callers;
};

/* The session begins at @start_ns, by perf's clock. */
struct perf_tally import_perf_samples(struct perf_survey *survey, struct builder *builder,
				      const struct domain *host, uint64_t start_ns);

#endif
