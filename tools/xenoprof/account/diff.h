/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What changed between two sessions, and whether by more than sampling noise. */
#ifndef XENOPROF_ACCOUNT_DIFF_H
#define XENOPROF_ACCOUNT_DIFF_H

#include "account/significance.h"
#include "account/account.h"

enum side { OLD, NEW, NR_SIDES };

extern const char *const side_names[NR_SIDES];

/*
 * What is compared.  A share of the samples will do only where they stand for all of the
 * host's time.  Elsewhere it falls when a neighbour gets busier.
 */
enum basis {
	BASIS_SHARE, /* In percent. */
	BASIS_CPUS,
	BASIS_RATE, /* Events a second. */
};

extern const char *const basis_names[];

struct diff_options {
	struct key_list by;
	bool is_relative; /* Shares are of the selected samples, not of all. */
	double alpha; /* The chance that any row is marked when nothing changed. */
	bool only_significant;
	double threshold; /* Of the change, in points. */
	size_t limit; /* 0 for none. */
};

struct diff_row {
	struct row *row; /* For its keys: the new session's, if it has one. */
	uint64_t samples[NR_SIDES];
	struct mass masses[NR_SIDES];
	double weights[NR_SIDES], percent[NR_SIDES]; /* As a report has them. */
	double figures[NR_SIDES]; /* By the basis. */
	double change; /* Of the figures, in points of the host. */
	double p, corrected_p;
	bool is_significant;
};

struct diff_side {
	const struct account *account;
	size_t column; /* Of the event that is compared. */
	struct amount selected;
	struct mass all; /* By the basis, whatever the filters. */
	struct mass chosen;
	struct row_set set;
};

struct diff {
	const struct diff_options *options;
	struct diff_side sides[NR_SIDES];
	enum basis basis;
	struct mass wholes[NR_SIDES];
	GPtrArray *rows; /* The significant ones first, and each kind by the size of the change. */
	size_t compared, significant;
	GPtrArray *warnings;

	struct dictionary *by_keys;
};

/* The accounts need no keys, but the details for those of @options.  They outlive the result. */
struct diff *diff_create(const struct account *old, const struct account *new,
			 const struct diff_options *options, GError **error);
void diff_destroy(struct diff *diff);
typedef struct diff Diff;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_destroy)

/* Any other part of the two sessions than a row, such as a box of a flame graph. */
struct comparison {
	struct mass masses[NR_SIDES];
	uint64_t samples;
	double p;
	bool is_significant;
};

void add_to_comparison(const struct diff *diff, struct comparison *comparison, enum side side,
		       const struct origin *origin, struct amount amount);
void add_comparisons(struct comparison *sum, const struct comparison *part);

/* By the basis. */
double comparison_figure(const struct diff *diff, const struct comparison *comparison,
			 enum side side);

/* Marks those of the array that changed by more than noise, with the risk that the rows have. */
void test_comparisons(const struct diff *diff, GArray *comparisons);

static inline const char *diff_event(const struct diff_side *side)
{
	return event_name(side->account->session, side->account->columns.events[side->column]);
}

#endif
