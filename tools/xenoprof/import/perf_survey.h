/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The first pass over a perf.data: all that must be known before a sample can be stored. */
#ifndef XENOPROF_IMPORT_PERF_SURVEY_H
#define XENOPROF_IMPORT_PERF_SURVEY_H

#include "import/perf_guests.h"
#include "import/perf_kernels.h"
#include "import/perf_processes.h"

struct perf_survey {
	const struct perf_file *file;
	struct perf_guests *guests;
	struct perf_kernels *kernels;
	struct perf_programs *programs;
	struct perf_processes *processes;

	struct perf_damage damage;
	struct sample_times times; /* By perf's clock. */
	uint64_t throttles, filtered;
	bool has_trace; /* Of instructions, as from Intel PT. */

	/* See perf_lost_samples(). */
	uint64_t lost_in_rings, lost_by_totals, lost_by_hardware;
};

void perf_survey_init(struct perf_survey *survey, const struct perf_file *file,
		      struct finder *finder, int64_t recorded_ns);
void perf_survey_deinit(struct perf_survey *survey);
typedef struct perf_survey PerfSurvey;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PerfSurvey, perf_survey_deinit)

/* From Linux 6.0, perf ends with each event's total, which repeats the losses in the rings. */
static inline uint64_t perf_lost_samples(const struct perf_survey *survey)
{
	return MAX(survey->lost_in_rings, survey->lost_by_totals) + survey->lost_by_hardware;
}

#endif
