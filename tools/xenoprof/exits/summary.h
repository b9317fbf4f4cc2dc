/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A trace's exits, as one table for each domain or vCPU, and the tables' output formats. */
#ifndef XENOPROF_EXITS_SUMMARY_H
#define XENOPROF_EXITS_SUMMARY_H

#include <stdio.h>

#include "exits/trace.h"
#include "session/model.h"

enum exit_order { ORDER_COUNT, ORDER_TIME, ORDER_MEAN, NR_EXIT_ORDERS };

struct summary_options {
	char **domains; /* NULL for all. */
	uint32_t vcpu; /* UNKNOWN_ID for all. */
	bool per_vcpu;
	enum exit_order order;
	enum extension extension; /* If unknown, it is inferred from the exits. */
	double tsc_mhz; /* tsc_mhz and seconds are 0 if unknown. */
	double seconds;
};

struct exit_row {
	struct entry entry;
	char *name;
};

struct exit_table {
	const struct domain *domain; /* NULL for exits whose vCPU is unknown. */
	uint32_t vcpu; /* UNKNOWN_ID for all. */
	GArray *rows;
	uint64_t count, timed;
	double cycles;
};

struct summary {
	const struct trace *trace;
	struct summary_options options; /* With unknown values filled in where possible. */
	GPtrArray *tables; /* The busiest domain first. */
};

/* Closes the ledger, and adds to @trace's warnings.  Domains that @known lacks are added to it. */
struct summary *summary_create(struct trace *trace, GPtrArray *known,
			       const struct summary_options *options, GError **error);
void summary_destroy(struct summary *summary);
typedef struct summary Summary;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Summary, summary_destroy)

void write_exits_text(FILE *out, const struct summary *summary, bool colour);
void write_exits_json(FILE *out, const struct summary *summary);
void write_exits_csv(FILE *out, const struct summary *summary);

#endif
