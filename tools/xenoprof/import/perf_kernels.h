/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the kernels and their modules lay: the host's, and guests' if perf could read them. */
#ifndef XENOPROF_IMPORT_PERF_KERNELS_H
#define XENOPROF_IMPORT_PERF_KERNELS_H

#include "import/perf_fields.h"
#include "session/records.h"

struct perf_kernels *perf_kernels_create(const struct perf_file *file);
void perf_kernels_destroy(struct perf_kernels *kernels);

/* For the first pass.  A machine is as in perf_features.h. */
void perf_kernels_add_mapping(struct perf_kernels *kernels, uint32_t machine,
			      const struct perf_mapping *mapping);
void perf_kernels_add_symbol(struct perf_kernels *kernels, uint64_t start, uint32_t size,
			     const char *name);

bool perf_kernels_know(const struct perf_kernels *kernels, uint32_t machine);

/* For the second pass.  Only modules that were hit are stored. */
void perf_kernels_hit(struct perf_kernels *kernels, uint64_t address);

/* Gives @domain its facts and images.  The host also gets the symbols that this machine has. */
void perf_kernels_describe(struct perf_kernels *kernels, uint32_t machine, struct domain *domain);

#endif
