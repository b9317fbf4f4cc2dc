/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files that the host's processes mapped, and their symbols where this machine has them. */
#ifndef XENOPROF_IMPORT_PERF_PROGRAMS_H
#define XENOPROF_IMPORT_PERF_PROGRAMS_H

#include "import/perf_fields.h"
#include "session/records.h"

/* No file that has changed since @recorded_ns, by the wall clock, is taken without a build-id. */
struct perf_programs *perf_programs_create(const struct perf_file *file, struct finder *finder,
					   int64_t recorded_ns);
void perf_programs_destroy(struct perf_programs *programs);

/* The program of a mapping, borrowed.  It has no symbols yet. */
struct image *perf_program_of(struct perf_programs *programs, const struct perf_mapping *mapping);

/* Finds the symbols of the programs that were hit, and stores those programs. */
void perf_programs_put(struct perf_programs *programs, struct stream *stream, uint32_t domain);

/* After perf_programs_put(): the bias for a mapping whose own bias leads to offsets in the file. */
uint64_t perf_mapping_bias(const struct perf_programs *programs, const struct mapping *mapping);

#endif
