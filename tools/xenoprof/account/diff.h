/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What changed between two sessions, and whether by more than sampling noise. */
#ifndef XENOPROF_ACCOUNT_DIFF_H
#define XENOPROF_ACCOUNT_DIFF_H

#include "account/significance.h"
#include "account/account.h"

enum side { OLD, NEW, NR_SIDES };

extern const char *const side_names[NR_SIDES];

/*
 * The quantity that is compared.  A share of the samples is valid only if they cover all of the
 * host's time.  Otherwise a domain's share falls when a neighbour gets busier.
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
	double threshold; /* The least change to show, in percentage points. */
	size_t limit; /* The most rows; 0 for no limit. */
};

struct diff_row {
	struct row *row; /* Supplies the keys.  It is the new session's row, if there is one. */
	uint64_t samples[NR_SIDES];
	struct weight_sum weight_sums[NR_SIDES];
	double weights[NR_SIDES], percent[NR_SIDES]; /* As a report has them. */
	double figures[NR_SIDES]; /* In the unit of the basis. */
	double change; /* The difference of the figures, in percentage points of the host. */
	double p, corrected_p;
	bool is_significant;
};

struct diff_side {
	const struct account *account;
	size_t column; /* Of the event that is compared. */
	struct amount selected;
	struct weight_sum all; /* In the unit of the basis, whatever the filters. */
	struct weight_sum chosen;
	struct row_set set;
};

struct diff {
	const struct diff_options *options;
	struct diff_side sides[NR_SIDES];
	enum basis basis;
	struct weight_sum wholes[NR_SIDES];
	GPtrArray *rows; /* The significant ones first, and each kind by the size of the change. */
	size_t compared, significant;
	GPtrArray *warnings;

	struct dictionary *by_keys;
};

/*
 * The accounts need no keys, but must have the key_details() of options->by.  They must outlive the
 * result.
 */
struct diff *diff_create(const struct account *old, const struct account *new,
			 const struct diff_options *options, GError **error);
void diff_destroy(struct diff *diff);
typedef struct diff Diff;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_destroy)

/* Compares something other than a row, such as a box of a flame graph. */
struct comparison {
	struct weight_sum weight_sums[NR_SIDES];
	uint64_t samples;
	double p;
	bool is_significant;
};

void add_to_comparison(const struct diff *diff, struct comparison *comparison, enum side side,
		       const struct origin *origin, struct amount amount);
void add_comparisons(struct comparison *sum, const struct comparison *part);

/* In the unit of the basis. */
double comparison_figure(const struct diff *diff, const struct comparison *comparison,
			 enum side side);

/* Marks the comparisons that changed by more than noise, at the same alpha as the rows. */
void test_comparisons(const struct diff *diff, GArray *comparisons);

static inline const char *diff_event(const struct diff_side *side)
{
	return event_name(side->account->session, side->account->columns.events[side->column]);
}

#endif
