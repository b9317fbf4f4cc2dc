/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A report, ready for any view: rows, an account of each domain, and warnings. */
#ifndef XENOPROF_REPORT_REPORT_H
#define XENOPROF_REPORT_REPORT_H

#include <stdio.h>

#include "report/rows.h"

struct report_options {
	struct key_list by, order;
	bool reverse;
	char **domains; /* NULL for all. */
	char **events; /* Likewise. */
	char **processes; /* Likewise, by name. */
	GArray *pids; /* Likewise. */
	unsigned int modes; /* A bit for each; 0 for all. */
	double threshold; /* In percent. */
	size_t limit; /* 0 for none. */
	bool hide_idle;
	const struct symbol_choices *symbols;
};

struct tally {
	uint64_t samples, lost, filtered, throttled;
	uint64_t taken; /* Xen's own count where the session has it, or else the sum. */
	uint64_t modes[NR_MODES];
	uint64_t unresolved[NR_MODES]; /* In user space, only in a known program. */
	double mode_weights[NR_MODES]; /* Of the first event that is shown. */
	double awake_ns, asleep_ns;
};

struct account {
	const struct domain *domain;
	struct tally tally;
	struct amount *amounts; /* By column; NULL if it has no samples. */
	bool is_shown;
};

struct report {
	const struct session *session;
	const struct report_options *options;
	struct tally total;
	struct event_columns columns;
	GArray *accounts; /* The busiest first. */
	struct row_set set;
	uint64_t matched; /* The samples that the filters let through. */
	size_t omitted_rows;
	GPtrArray *warnings;
};

struct report *report_create(struct session *session, const struct report_options *options,
			     GError **error);
void report_destroy(struct report *report);
typedef struct report Report;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_destroy)

static inline struct account *report_account(const struct report *report, size_t i)
{
	return &g_array_index(report->accounts, struct account, i);
}

static inline uint64_t all_unresolved(const struct tally *tally)
{
	return tally->unresolved[MODE_XEN] + tally->unresolved[MODE_KERNEL] +
	       tally->unresolved[MODE_USER];
}

static inline double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * part / whole : 0;
}

/* Whether samples count events, and Xen measured the time apart from them. */
static inline bool is_metered(const struct report *report)
{
	return report->total.awake_ns > 0;
}

/* Whether there is more to tell of events than one column of percentages. */
static inline bool shows_events(const struct report *report)
{
	return is_metered(report) || report->columns.count > 1;
}

/* How many CPUs were kept busy, on average, by a timer's @samples; negative if unknown. */
double cpus_worth(const struct report *report, uint64_t samples);

/* The same for @time_ns. */
static inline double cpus_for(const struct report *report, double time_ns)
{
	return time_ns / MAX(report->session->elapsed_ns, 1);
}

/* What the session's source cannot see, or NULL. */
const char *blind_spot(const struct session *session);

void add_warnings(struct report *report);

void write_text(FILE *out, const struct report *report, bool colour);
void write_domains(FILE *out, const struct report *report, bool colour);
void write_symbol_status(FILE *out, const struct report *report, bool colour);
void write_json(FILE *out, const struct report *report);
void write_csv(FILE *out, const struct report *report);

#endif
