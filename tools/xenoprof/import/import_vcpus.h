/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The imported lines that tell where the vCPUs' time went, and the scheduler's settings. */
#ifndef XENOPROF_IMPORT_IMPORT_VCPUS_H
#define XENOPROF_IMPORT_IMPORT_VCPUS_H

#include "import/fields.h"
#include "session/builder.h"

struct imported_vcpus *imported_vcpus_create(void);
void imported_vcpus_destroy(struct imported_vcpus *vcpus);

/*
 * Call this for a line of type "vcpus", and then import_vcpu_counts() for each entry of its counts.
 * It adds the line's times to @all_times.
 */
void import_vcpu_times(struct imported_vcpus *vcpus, const struct fields *line,
		       uint64_t line_number, struct sample_times *all_times);

/* @holder is the key of the domain that the entry names as "behind", or 0. */
void import_vcpu_counts(struct imported_vcpus *vcpus, const struct domain *domain, uint32_t holder,
			const struct fields *entry);

void import_scheduling(struct imported_vcpus *vcpus, const struct domain *domain,
		       const struct fields *line);

/* Lines come in any order, so their records are written only at the end. */
bool imported_vcpus_finish(struct imported_vcpus *vcpus, struct stream *stream, GError **error);

#endif
