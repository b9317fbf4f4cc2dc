/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lines of "script" that tell what was counted in the window, and when. */
#ifndef XENOPROF_EXPORT_SCRIPT_COUNTS_H
#define XENOPROF_EXPORT_SCRIPT_COUNTS_H

#include "account/ledger.h"
#include "export/script_lines.h"
#include "session/builder.h"

struct script_counts {
	struct script *script;
	struct ledger *ledger; /* It needs every sample, in the window or not. */
	struct sample_times times; /* Of the samples that are written. */
	GHashTable *final; /* The domains for which Xen reported how many samples it took. */
	uint64_t ticks, nr_spans;

	/* The first span is held back: if it is the only one, the "end" line may imply it. */
	json_t *first_line;
	struct span first;
};

void script_counts_init(struct script_counts *counts, struct script *script);
void script_counts_deinit(struct script_counts *counts);

/* Call this instead of ledger_end_part(). */
void write_spans(struct script_counts *counts, const struct part *part);

/* After the last part, and before the totals. */
void finish_spans(struct script_counts *counts);
void write_totals(const struct script_counts *counts, const struct domain *domain);

#endif
