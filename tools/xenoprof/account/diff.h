/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What changed between two sessions, and whether by more than sampling noise. */
#ifndef XENOPROF_ACCOUNT_DIFF_H
#define XENOPROF_ACCOUNT_DIFF_H

#include "account/significance.h"
#include "account/account.h"

enum side { OLD, NEW, NR_SIDES };

extern const char *const side_names[NR_SIDES];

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
	double percent[NR_SIDES], change;
	double p, corrected_p;
	bool is_significant;
};

struct diff_side {
	const struct account *account;
	size_t column; /* Of the event that is compared. */
	uint64_t selected;
	struct row_set set;
};

struct diff {
	const struct diff_options *options;
	struct diff_side sides[NR_SIDES];
	struct mass wholes[NR_SIDES];
	GPtrArray *rows; /* The significant ones first, and each kind by the size of the change. */
	size_t compared, significant;
	GPtrArray *warnings;

	struct dictionary *by_keys;
};

/* The reports need no keys, but the details for those of @options.  They outlive the result. */
struct diff *diff_create(const struct account *old, const struct account *new,
			 const struct diff_options *options, GError **error);
void diff_destroy(struct diff *diff);
typedef struct diff Diff;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_destroy)

static inline const char *diff_event(const struct diff_side *side)
{
	return event_name(side->account->session, side->account->columns.events[side->column]);
}

#endif
