/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The imported lines that tell what was counted beside the samples, and when. */
#ifndef XENOPROF_IMPORT_IMPORT_COUNTS_H
#define XENOPROF_IMPORT_IMPORT_COUNTS_H

#include "import/fields.h"
#include "session/builder.h"

struct imported_counts *imported_counts_create(struct builder *builder);
void imported_counts_destroy(struct imported_counts *counts);

void import_count(struct imported_counts *counts, const struct domain *domain, enum count count,
		  const struct fields *line);
void import_taken(struct imported_counts *counts, struct domain *domain, const struct fields *line);

/* Returns the span's start, which import_span_counts() needs for each entry of its counts. */
uint64_t import_span(struct imported_counts *counts, const struct fields *line,
		     uint64_t line_number);
void import_span_counts(struct imported_counts *counts, const struct domain *domain,
			uint64_t from_ns, const struct fields *entry);

/*
 * Lines come in any order, so the spans are written only at the end.  @whole has the ticks of all
 * spans, and is the session's time if no line gave a span.
 */
bool imported_counts_finish(struct imported_counts *counts, struct span whole, GError **error);

#endif
