/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The host's processes.  perf's records of them are out of order, so they are sorted first. */
#ifndef XENOPROF_IMPORT_PERF_PROCESSES_H
#define XENOPROF_IMPORT_PERF_PROCESSES_H

#include "import/perf_programs.h"
#include "session/builder.h"

struct perf_processes *perf_processes_create(struct perf_programs *programs);
void perf_processes_destroy(struct perf_processes *processes);

/* For the first pass, with times by perf's clock.  A mapping's bias leads to offsets in its file.
 */
void perf_processes_add(struct perf_processes *processes, struct process_event event);

/* Ends the first pass.  From now on, times count from @start_ns. */
bool perf_processes_settle(struct perf_processes *processes, uint64_t start_ns, GError **error);

/* For the second pass: notes the programs that a sample in the host's process @pid hits. */
void perf_processes_hit(struct perf_processes *processes, uint32_t pid,
			const struct sample *sample);

void perf_processes_put(struct perf_processes *processes, struct builder *builder,
			const struct domain *host);

#endif
